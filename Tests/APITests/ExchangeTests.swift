import Access
import Core
import HTTP
import Testing

/// Drives the API through `Exchange` alone. This target does not depend on `HTTP1`.
struct ExchangeTests {
  let server = TestServer()

  func subscribe(_ query: String = "format=ndjson") throws -> MemoryStream {
    try #require(server.request(.get, "/subjects/a/events?\(query)").stream)
  }

  @Test func aPublishedValueReachesASubscriberWithNoFraming() throws {
    let stream = try subscribe()
    let publish = try server.request(.post, "/subjects/a", body: #"{ "n": 1 }"#)
    #expect(publish.response?.status == .ok && publish.responseText.hasSuffix("\"count\":1}\n"))
    #expect(stream.text == "{\"n\":1}\n")
  }

  @Test func subscribersShareOnePayloadForEachFormat() throws {
    let streams = try ["format=sse", "format=ndjson", "format=sse", "format=ndjson"].map(subscribe)
    try server.request(.post, "/subjects/a", body: "1")
    let payloads = streams.compactMap(\.payloads.last)
    try #require(payloads.count == 4)
    #expect(payloads[0] === payloads[2] && payloads[1] === payloads[3])
    #expect(streams[0].text.hasSuffix("\ndata: 1\n\n") && streams[1].text == "1\n")
  }

  @Test func aStreamThatIsNotWritableHoldsUpOnlyItself() throws {
    let stalled = try subscribe()
    let other = try subscribe()
    stalled.isWritable = false
    try server.request(.post, "/subjects/a", body: "1 2")
    #expect(stalled.text == "" && other.text == "1\n2\n")
    stalled.isWritable = true
    server.settle()
    #expect(stalled.text == "1\n2\n")
  }

  @Test func anInterruptedStreamEndsItsSubscription() throws {
    let exchange = try server.request(.get, "/subjects/a/events")
    let id = try #require(exchange.responseHeader("Weir-Subscription"))
    #expect(try server.request(.get, "/subscriptions/\(id)").response?.status == .ok)
    exchange.stream?.interrupt()
    #expect(try server.request(.get, "/subscriptions/\(id)").response?.status == .notFound)
  }

  @Test func aFailureIsAnEventInSSEAndAbortsNDJSON() throws {
    let sse = try subscribe("format=sse")
    let ndjson = try subscribe()
    try server.request(.post, "/subjects/a/fail", body: #"{"code":"x"}"#)
    let data = #"{"status":"failure","error":{"code":"x"}}"#
    #expect(sse.text.hasSuffix("event: weir-completion\ndata: \(data)\n\n"))
    #expect(sse.state == .finished)
    #expect(ndjson.text == "" && ndjson.state == .aborted)
  }

  @Test func anUploadIsPublishedAndFinishesItsSubject() throws {
    let stream = try subscribe()
    let upload = try server.request(.post, "/subjects/a/stream?finish=true", body: "1\n2\n3\n")
    #expect(upload.responseText.hasSuffix("\"count\":3}\n"))
    #expect(stream.text == "1\n2\n3\n" && stream.state == .finished)
  }

  @Test func aPublishThatWaitsForRoomIsWithdrawnWhenItsClientLeaves() throws {
    try server.request(.put, "/subjects/a", body: #"{"whenFull":"block","retain":{"values":1}}"#)
    let stream = try subscribe()
    stream.isWritable = false
    try server.request(.post, "/subjects/a", body: "1")
    let waiting = try server.request(.post, "/subjects/a", body: "2")
    #expect(waiting.response == nil)
    waiting.onInterruption?(.abandoned)
    stream.isWritable = true
    server.settle()
    #expect(stream.text == "1\n")
  }

  @Test func tokensAndOriginsAreReadFromTheHead() throws {
    let server = TestServer(
      access: AccessPolicy(.token(Array("secret".utf8)), origins: ["https://app.example"]))
    let refused = try server.request(
      .get, "/subjects", headers: [("origin", "https://app.example")])
    #expect(refused.response?.status == .unauthorized)
    #expect(refused.responseHeader("Access-Control-Allow-Origin") == "https://app.example")
    let allowed = try server.request(
      .get, "/subjects", headers: [("authorization", "Bearer secret")])
    #expect(allowed.response?.status == .ok)
  }
}
