import Access
import Core
import HTTP
import JSON
import Testing

@testable import API

/// Limits, revocations and presence, from the request to the broker.
struct UserTests {
  private static let secret = Array("secret".utf8)

  private let server: TestServer

  init() {
    var limits = Limits()
    limits.clientStreams = 2
    limits.clientSubjects = 2
    let policy = AccessPolicy(.open, tokens: TokenVerifier(secret: Self.secret))
    server = TestServer(access: policy, limits: limits)
  }

  @discardableResult
  private func request(_ method: Method, _ target: String, as user: String, body: String = "")
    throws -> MemoryExchange
  {
    let token = WebToken.signing(["sub": .string(user)], with: Self.secret)
    return try server.request(
      method, target, headers: [("authorization", "Bearer \(token)")], body: body)
  }

  private func status(ofPublishTo subject: String, body: String = "1") throws -> Status? {
    try request(.post, "/subjects/\(subject)", as: "ann", body: body).response?.status
  }

  private func watchRoom() throws -> MemoryStream {
    try server.request(.put, "/subjects/room", body: #"{"presence":true}"#)
    return try #require(server.request(.get, "/subjects/room/presence/events?format=ndjson").stream)
  }

  @Test func aPermitCostsASubscriberOneWord() { #expect(MemoryLayout<StreamPermit>.size == 8) }

  @Test func aSubjectStopsCountingWhenItExpires() throws {
    try server.request(.put, "/subjects/*", body: #"{"expire":"1m"}"#)
    #expect(
      try ["a", "b", "c"].map { try status(ofPublishTo: $0) } == [.ok, .ok, .tooManyRequests])
    server.wait(.seconds(61))
    #expect(try status(ofPublishTo: "c") == .ok)
  }

  @Test func aRefusedRequestKeepsNeitherASubjectNorAStream() throws {
    try server.request(
      .put, "/subjects/small.*", body: #"{"whenFull":"block","retain":{"values":1}}"#)
    for number in 0..<3 {
      #expect(try status(ofPublishTo: "small.\(number)", body: "1 2") == .contentTooLarge)
      let refused = try request(.get, "/events?subject=s\(number)&pipeline=none", as: "ann")
      #expect(refused.response?.status == .notFound)
    }
    for name in ["a", "b"] {
      #expect(try request(.get, "/events?subject=\(name)", as: "ann").stream != nil)
    }
  }

  @Test func whatClientsHaveUsedIsGivenBack() throws {
    let stream = try request(.get, "/events?subject=*", as: "ann").stream
    server.wait(.seconds(5))
    #expect(server.memory(for: .bookkeeping) > 0)
    stream?.interrupt()
    server.wait(.seconds(2))
    #expect(server.memory(for: .bookkeeping) == 0)
  }

  @Test func aRevokedUserLeavesAtOnceAndAnyOtherAfterFiveSeconds() throws {
    let watcher = try watchRoom()
    let ann = try request(.get, "/subjects/room/events", as: "ann").stream
    for user in ["bob", "cy"] {
      try request(.get, "/subjects/room/events", as: user).stream?.interrupt()
    }
    for user in ["ann", "bob"] { try server.request(.put, "/revocations/\(user)") }
    #expect(ann?.text.contains("weir-expired") == true)
    #expect(watcher.text.hasSuffix("{\"leave\":\"ann\"}\n{\"leave\":\"bob\"}\n"))
    server.wait(.seconds(5))
    #expect(watcher.text.hasSuffix("{\"leave\":\"cy\"}\n"))
  }

  @Test func thoseWhoSubscribedBeforeTheSettingAreFound() throws {
    let streams = try [
      request(.get, "/subjects/room/events", as: "ann"),
      request(.get, "/events?subject=room&subject=*.*", as: "bob"),
      request(.get, "/events?subject=*", as: "cy"), server.request(.get, "/subjects/room/events"),
    ]
    _ = try watchRoom()
    let expected: JSON = [
      "items": [["sub": "ann"], ["sub": "bob"]], "next": .null, "total": 2, "anonymous": 1,
    ]
    #expect(try server.get("/subjects/room/presence") == expected)
    for exchange in streams { exchange.stream?.interrupt() }
  }

  @Test(arguments: [(Method.put, "{}"), (.delete, "")])
  func aWatcherEndsWithTheSetting(method: Method, body: String) throws {
    let watcher = try watchRoom()
    try server.request(method, "/subjects/room", body: body)
    #expect(watcher.state == .aborted)
  }

  @Test func aTakeThatWaitsIsRefusedWhenItsWorkerIsRevoked() throws {
    try server.request(.put, "/groups/g", body: #"{"subject":"jobs"}"#)
    let take = try request(.post, "/groups/g/take?wait=1m", as: "ann")
    #expect(take.response == nil)
    try server.request(.put, "/revocations/ann")
    #expect(take.response?.status == .unauthorized)
    try server.request(.post, "/subjects/jobs", body: "1")
    #expect(
      try server.request(.post, "/groups/g/take").json["items"]?.array?.first?["attempt"] == 1)
  }
}
