import Core
import HTTP
import JSON
import Testing

/// The pool for moderate bodies has 512 KiB here, and the one for large bodies three times that.
struct BodyMemoryTests {
  let server = TestServer(limits: Limits(memory: 4 << 20))
  let value = text(ofSize: 400 << 10)

  func halfSent(to target: String = "/subjects/a", isChunked: Bool = false) throws -> MemoryExchange
  {
    let exchange = try server.post(target, announcing: isChunked ? nil : value.utf8.count)
    exchange.send(String(value.prefix(200 << 10)), isLast: false)
    server.settle()
    return exchange
  }

  func finish(_ exchange: MemoryExchange) {
    exchange.send(String(value.dropFirst(200 << 10)), isLast: true)
    server.settle()
  }

  func fillBlockingSubject() throws -> MemoryStream {
    try server.request(.put, "/subjects/b", body: #"{"whenFull":"block","retain":{"values":1}}"#)
    let subscriber = try server.request(.get, "/subjects/b/events", readsReply: false)
    try server.request(.post, "/subjects/b", body: "0")
    return try #require(subscriber.stream)
  }

  @Test(arguments: [("/subjects/a", false), ("/subjects/a", true), ("/subjects/a/stream", true)])
  func manyBodiesThatWereReadInPartWaitUnreadAndAllArrive(target: String, isChunked: Bool) throws {
    let exchanges = try (0..<12).map { _ in try halfSent(to: target, isChunked: isChunked) }
    #expect(exchanges.last?.unread.isEmpty == false && exchanges.last?.readsAhead == false)
    #expect((1..<2 << 20).contains(server.memory(for: .bodies)))
    exchanges.reversed().forEach(finish)
    #expect(exchanges.allSatisfy { $0.response?.status == .ok })
    #expect(server.memory(for: .bodies) == 0)
  }

  @Test func aBodyThatIsLargerThanAllMemoryArrives() throws {
    let server = TestServer(limits: Limits(memory: 4096))
    #expect(try server.request(.post, "/subjects/a", body: value).response?.status == .ok)
  }

  @Test func bodiesThatAreOnlyAnnouncedHoldNothing() throws {
    let idle = try (0..<50).map { _ in try server.post("/subjects/a", announcing: 1 << 20) }
    #expect(try server.request(.post, "/subjects/a", body: value).response?.status == .ok)
    server.wait(.seconds(61))
    #expect(idle.allSatisfy { $0.response?.status == .requestTimeout })
  }

  @Test func smallerBodiesDoNotWaitBehindLargeOnes() throws {
    let large = try (0..<12).map { _ in try halfSent(isChunked: true) }
    #expect(large.last?.isBodyPaused == true)
    for body in ["1", value] {
      #expect(try server.request(.post, "/subjects/a", body: body).response?.status == .ok)
    }
    let chunked = try server.post("/subjects/a", announcing: nil)
    chunked.send("1", isLast: true)
    server.settle()
    #expect(chunked.response?.status == .ok)
  }

  @Test(arguments: ["/subjects/a", "/subjects/a/stream"])
  func stalledBodiesGiveWayToOneThatWaits(target: String) throws {
    let stalled = try (0..<4).map { _ in try halfSent(to: target) }
    let publish = try server.request(.post, "/subjects/a", body: value)
    #expect(publish.response == nil)
    server.wait(.seconds(4))
    #expect(publish.response?.status == .ok)
    #expect(stalled.contains { $0.response?.status == .tooManyRequests })
  }

  @Test func waitingForMemoryDoesNotCountTowardsTheTimeout() throws {
    var limits = Limits(memory: 4096)
    limits.bodyTimeout = .seconds(1)
    let server = TestServer(limits: limits)
    let first = try server.post("/subjects/a?as=lines", announcing: nil)
    let line = String(repeating: "x", count: 300_000) + "\n"
    first.send(line, isLast: false)
    let second = try server.post("/subjects/a", announcing: nil)
    second.send(value, isLast: true)
    for _ in 0..<10 {
      server.wait(.milliseconds(200))
      first.send(line, isLast: false)
    }
    #expect(second.response == nil)
    first.send("", isLast: true)
    server.settle()
    #expect(first.response?.status == .ok && second.response?.status == .ok)
  }

  @Test func aClientThatLeavesFreesItsMemory() throws {
    let exchange = try halfSent()
    exchange.onInterruption?(.abandoned)
    #expect(server.memory(for: .bodies) == 0)
  }

  @Test(arguments: [1000, 400 << 10])
  func aPublishThatWaitsForRoomIsCounted(size: Int) throws {
    let subscriber = try fillBlockingSubject()
    let blocked = try server.request(.post, "/subjects/b", body: text(ofSize: size))
    server.wait(.seconds(10))
    #expect(blocked.response == nil && server.memory(for: .bodies) >= size)
    subscriber.isWritable = true
    server.settle()
    #expect(blocked.response?.status == .ok && server.memory(for: .bodies) == 0)
  }

  @Test func publishesThatWaitForRoomGiveWayToOtherSubjects() throws {
    _ = try fillBlockingSubject()
    let blocked = try (0..<2).map { _ in
      try server.request(.post, "/subjects/b?wait=1h", body: value)
    }
    let other = try server.request(.post, "/subjects/a", body: value)
    #expect(other.response == nil)
    server.wait(.seconds(3))
    #expect(other.response?.status == .ok)
    #expect(blocked.contains { $0.response?.status == .tooManyRequests })
  }

  @Test func idempotencyKeysAreLimitedByTheirMemoryUntilTheyExpire() throws {
    func publish(_ number: Int) throws -> Status? {
      let key = "\(number)" + String(repeating: "k", count: 240)
      return try server.request(
        .post, "/subjects/a", headers: [("idempotency-key", key)], body: "1"
      )
      .response?.status
    }
    let refused = try #require(try (0..<50_000).first { try publish($0) != .ok })
    #expect(try publish(refused) == .tooManyRequests && publish(0) == .ok)
    #expect((16 << 20..<(16 << 20) + 1000).contains(server.memory(for: .bookkeeping)))
    server.wait(.minutes(11))
    #expect(try server.memory(for: .bookkeeping) == 0 && publish(refused) == .ok)
  }
}
