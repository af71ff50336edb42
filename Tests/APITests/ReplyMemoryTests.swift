import Core
import HTTP
import JSON
import Testing

/// Large replies may hold 1 MiB here, which is a little over ten of the large values.
struct ReplyMemoryTests {
  let server: TestServer

  init() {
    var limits = Limits(memory: 8 << 20)
    limits.value = 100_000
    server = TestServer(limits: limits)
  }

  func large(_ number: Int) -> String { text(ofSize: 100_000, beginning: "\(number)") }

  func publish(_ numbers: Range<Int>) throws {
    let lines = numbers.map { text(ofSize: 1000, beginning: "\($0)") }
    try server.request(.post, "/subjects/a", body: lines.joined(separator: "\n"))
  }

  func numbers(on page: JSON) -> [Int] {
    (page["items"]?.array ?? []).compactMap { Int($0["value"]?.string?.prefix { $0 != "x" } ?? "") }
  }

  func read(_ exchange: MemoryExchange) {
    exchange.readsReply = true
    exchange.stream?.isWritable = true
    server.settle()
  }

  /// Requests for the values of as many subjects, whose clients read nothing.
  func stalledRequests(_ count: Int, for route: String) throws -> [MemoryExchange] {
    try (0..<count).map { number in
      try server.request(.post, "/subjects/s\(number)", body: large(number))
      return try server.request(.get, "/subjects/s\(number)/\(route)", readsReply: false)
    }
  }

  @Test func aLargePageIsWrittenInParts() throws {
    try publish(0..<300)
    let exchange = try server.request(.get, "/subjects/a/values?limit=250")
    #expect(exchange.stream?.state == .finished)
    #expect(exchange.stream?.payloads.allSatisfy { $0.bytes.count <= 32 << 10 } == true)
    let page = try exchange.json
    #expect(numbers(on: page) == Array(0..<250))
    let rest = try server.get("/subjects/a/values?after=\(page["next"]?.string ?? "")")
    #expect(numbers(on: rest) == Array(250..<300) && rest["next"] == .null)
  }

  @Test func aPageEndsWhereValuesWereShedWhileItsReaderWasSlow() throws {
    try server.request(.put, "/subjects/a", body: #"{"retain":{"values":300}}"#)
    try publish(0..<300)
    let exchange = try server.request(.get, "/subjects/a/values?limit=1000", readsReply: false)
    try publish(300..<500)
    read(exchange)
    let page = try exchange.json
    let count = numbers(on: page).count
    #expect((1..<200).contains(count) && numbers(on: page) == Array(0..<count))
    let rest = try server.get("/subjects/a/values?after=\(page["next"]?.string ?? "")")
    #expect(rest["missed"] == JSON(200 - count) && numbers(on: rest).first == 200)
  }

  @Test func aPageIsWellFormedIfItsSubjectIsDeletedMeanwhile() throws {
    try publish(0..<300)
    let exchange = try server.request(.get, "/subjects/a/values?limit=1000", readsReply: false)
    try server.request(.delete, "/subjects/a")
    try publish(1000..<1300)
    read(exchange)
    let found = numbers(on: try exchange.json)
    #expect(try found == Array(0..<found.count) && exchange.json["next"]?.string != nil)
  }

  @Test(arguments: ["value", "values", "events?from=start&limit=1"])
  func slowReadersOfOneValueShareIt(route: String) throws {
    try server.request(.post, "/subjects/a", body: large(0))
    let exchanges = try (0..<30).map { _ in
      try server.request(.get, "/subjects/a/\(route)", readsReply: false)
    }
    #expect(server.memory(for: .replies) <= 101_000)
    exchanges.forEach(read)
    #expect(
      exchanges.allSatisfy { $0.stream?.state == .finished && $0.responseText.utf8.count > 100_000 }
    )
    #expect(server.memory(for: .replies) == 0)
  }

  @Test(arguments: ["value", "values"])
  func largeRepliesWaitForMemoryAndSmallOnesDoNot(route: String) throws {
    let exchanges = try stalledRequests(15, for: route)
    #expect(exchanges.last?.response == nil && server.memory(for: .replies) < 1_200_000)
    try publish(0..<1)
    #expect(try server.request(.get, "/subjects/a/\(route)").response?.status == .ok)
    exchanges.forEach(read)
    server.wait(.milliseconds(100))
    for (number, exchange) in exchanges.enumerated() {
      let reply = try exchange.json
      let value = reply["items"]?.array?.first?["value"] ?? reply
      #expect(value.encoded == Array(large(number).utf8))
    }
    #expect(server.memory(for: .replies) == 0)
  }

  @Test func aReplyThatIsNotTakenGivesWayOnlyWhenOthersWait() throws {
    let stalled = try stalledRequests(11, for: "value")
    server.wait(.seconds(60))
    #expect(stalled.allSatisfy { $0.stream?.state == .open })
    try server.request(.post, "/subjects/a", body: large(99))
    let exchange = try server.request(.get, "/subjects/a/value")
    server.wait(.seconds(1))
    #expect(exchange.stream?.state == .finished)
    #expect(stalled.contains { $0.stream?.state == .interrupted })
  }

  @Test func aStreamOfLargeValuesWaitsForMemoryAndOneOfSmallValuesDoesNot() throws {
    let small = try server.request(.get, "/subjects/a/events?format=ndjson")
    let big = try server.request(.get, "/subjects/b/events?format=ndjson")
    try server.request(.post, "/subjects/b", body: large(0))
    let stalled = try stalledRequests(11, for: "value")
    try server.request(.post, "/subjects/a", body: "1")
    try server.request(.post, "/subjects/b", body: large(1))
    #expect(small.responseText == "1\n" && big.responseText == large(0) + "\n")
    stalled.forEach(read)
    server.wait(.milliseconds(100))
    #expect(big.responseText == large(0) + "\n" + large(1) + "\n")
  }

  @Test func aCompletionWaitsBehindALargeValue() throws {
    let exchange = try server.request(.get, "/subjects/a/events?limit=1")
    exchange.stream?.room = 1
    try server.request(.post, "/subjects/a", body: large(0))
    #expect(exchange.stream?.state == .open && server.memory(for: .replies) > 100_000)
    read(exchange)
    #expect(exchange.responseText.hasSuffix("{\"status\":\"finished\"}\n\n"))
    #expect(exchange.responseText.utf8.count > 100_000 && exchange.stream?.state == .finished)
  }
}
