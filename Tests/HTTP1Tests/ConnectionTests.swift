import Core
import HTTP
import HTTP1
import TestSupport
import Testing

struct ConnectionTests {
  static let chunked = "Transfer-Encoding: chunked"
  static let conversation =
    request("POST /", "content-LENGTH:\t3 ", body: "one") + "\r\n"
    + request("POST http://h/?a", chunked, body: "2;x=y\r\ntw\r\n01\r\no\r\n0\r\nA: b\r\n\r\n")
    + request("POST /refuse", "Content-Length: 4", body: "skip") + "GET / HTTP/1.1\nHost: h\n\n"

  let peer = Peer()

  func sendInPieces(_ bytes: [UInt8], using random: inout SeededRandom) {
    var rest = bytes[...]
    while !rest.isEmpty {
      let piece = rest.prefix(random.pick([1, 1, 2, 7, 90]))
      peer.send(Array(piece))
      rest = rest.dropFirst(piece.count)
    }
  }

  @Test(arguments: 1...50) func requestsMayBeCutAnywhere(seed: Int) {
    var random = SeededRandom(seed: seed)
    sendInPieces(Array(Self.conversation.utf8), using: &random)
    let refusal = "HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n"
    #expect(peer.receive() == echo("one") + echo("two") + refusal + echo(""))
    #expect(!peer.hasFinished && !peer.isClosed)
  }

  @Test(arguments: 1...100) func damagedRequestsEndInAtMostOneFaultAndAClose(seed: Int) {
    var random = SeededRandom(seed: seed)
    var bytes = Array(Self.conversation.utf8)
    for _ in 0..<3 {
      let index = random.number(in: 0...bytes.count - 1)
      bytes.replaceSubrange(
        index...index, with: random.pick([[], [0], [10], [13], [32], [58], [255], [57, 57]]))
    }
    sendInPieces(bytes, using: &random)
    peer.connection.transportDidReceiveEnd()
    #expect(peer.faults.count <= 1 && peer.isClosed)
  }

  @Test(arguments: [
    "GET /\r\n\r\n", "GET / HTTP/1.1\r\n\r\n", "GET /a b HTTP/1.1\r\nHost: h\r\n\r\n",
    "\u{16}\u{3}\u{1}",
    request("GET nowhere"), request("GET /", "Host: other"), request("GET /", "A: b", " folded"),
    request("GET /", "A: b\rc"), request("POST /", "Content-Length: 1, 1"),
    request("POST /", "Transfer-Encoding: gzip, chunked"), request("POST /", chunked, chunked),
    "POST / HTTP/1.0\r\n\(chunked)\r\n\r\n", request("POST /", chunked, body: "1\nx\r\n"),
    request("POST /", chunked, body: "1 1\r\n"), request("POST /", chunked, body: "\r\n"),
  ])
  func whatTwoReadersCouldDisagreeOnIsRefused(wire: String) {
    peer.send(wire + request("GET /"))
    #expect(
      peer.receive() == "HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
    )
  }

  @Test func trailersMayNotGoOnWithoutEnd() {
    peer.send(
      request("POST /", Self.chunked, body: "0\r\n" + String(repeating: "A: b\r\n", count: 2000)))
    #expect(peer.faults == [.malformed("a chunk's size line or the trailers are too long")])
  }

  @Test func aLateAnswerKeepsPipelinedResponsesInOrder() {
    peer.send(request("GET /hold") + request("POST /", "Content-Length: 1", body: "2"))
    #expect(peer.receive() == "")
    peer.held?.respond(Response(body: [49]))
    #expect(peer.receive() == echo("1") + echo("2"))
  }

  @Test func aPausedBodyStopsTheReadingAndLosesNothing() {
    var received = 0
    peer.send(request("POST /hold", "Content-Length: 200000"))
    peer.held?.streamBody { piece, _ in received += piece.count }
    peer.held?.isBodyPaused = true
    peer.send(String(repeating: "x", count: 70_000))
    #expect(!peer.isReading && received == 0)
    peer.held?.isBodyPaused = false
    #expect(peer.isReading && received == 70_000)
  }

  @Test func aPausedBodyThatIsNotReadAheadStaysInTheKernel() {
    peer.send(request("POST /hold", "Content-Length: 200000"))
    peer.held?.readsAhead = false
    peer.held?.streamBody { [peer] _, _ in peer.held?.isBodyPaused = true }
    peer.send("x")
    #expect(!peer.isReading)
    peer.held?.isBodyPaused = false
    #expect(peer.isReading)
  }

  @Test(arguments: [
    ("/reply", "Transfer-Encoding: chunked\r\n\r\n00000002\r\nab\r\n0\r\n\r\n"),
    ("/sized", "Content-Length: 2\r\n\r\nab"),
  ])
  func aReplyInPartsOutlastsAHalfCloseAndIsFollowedByTheNextResponse(path: String, rest: String) {
    peer.send(request("GET \(path)") + request("GET /"))
    peer.connection.transportDidReceiveEnd()
    peer.stream?.write(Payload(Array("ab".utf8)))
    peer.stream?.finish()
    #expect(peer.receive() == "HTTP/1.1 200 OK\r\n" + rest + echo(""))
  }

  @Test func aReplyInPartsToHeadHasNoBodyAndKeepsTheConnection() {
    peer.send(request("HEAD /reply") + request("GET /"))
    #expect(peer.receive() == "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + echo(""))
  }

  @Test func aReplyOfUnknownLengthEndsAnHTTP10Connection() {
    peer.send("GET /reply HTTP/1.0\r\nConnection: keep-alive\r\n\r\n")
    peer.stream?.write(Payload(Array("ab".utf8)))
    peer.stream?.finish()
    #expect(peer.receive() == "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nab" && peer.hasFinished)
  }

  @Test func aReplyThatIsAbortedIsFollowedByNothing() {
    peer.send(request("GET /reply") + request("GET /"))
    peer.stream?.abort()
    #expect(peer.receive().hasSuffix("chunked\r\n\r\n") && peer.hasFinished)
  }

  @Test func aClientThatReadsNoResponsesIsServedNoMore() {
    peer.isWritable = false
    peer.send(request("GET /"))
    #expect(peer.receive() == "")
    peer.isWritable = true
    peer.connection.transportDidSend()
    #expect(peer.receive() == echo(""))
  }

  @Test func continueIsSentOnlyIfTheBodyIsWanted() {
    peer.send(request("POST /", "Expect: 100-continue", "Content-Length: 1"))
    #expect(peer.receive() == "HTTP/1.1 100 Continue\r\n\r\n")
    peer.send("x" + request("POST /refuse", "Expect: 100-continue", "Content-Length: 1"))
    #expect(
      peer.receive().hasSuffix("403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"))
  }

  @Test func dribblingAHeadDoesNotExtendItsTime() {
    for piece in ["GET / ", "HTTP/1.1\r\n"] {
      peer.send(piece)
      peer.wait(seconds: 5)
    }
    #expect(peer.faults == [.headTimeout])
  }

  @Test func aBodyThatStallsTimesOutAndAnIdleConnectionJustCloses() {
    peer.send(request("POST /", "Content-Length: 2", body: "x"))
    peer.wait(seconds: 60)
    #expect(peer.faults == [.bodyTimeout])

    let idle = Peer()
    idle.send(request("GET /"))
    idle.wait(seconds: 74)
    #expect(!idle.isClosed)
    idle.wait(seconds: 1)
    #expect(idle.isClosed && idle.faults == [])
  }

  @Test func aStreamHasHeartbeatsAndIsDroppedWhenItsSocketTakesNothing() {
    peer.send(request("GET /stream"))
    peer.wait(seconds: 15)
    peer.stream?.write(Payload(Array("hello".utf8)))
    peer.stream?.flush()
    #expect(peer.receive().hasSuffix("\r\n\r\n00000005\r\nhello\r\n"))
    peer.isWritable = false
    peer.wait(seconds: 299)
    #expect(peer.happenings == ["idle"])
    peer.wait(seconds: 1)
    #expect(peer.happenings == ["idle", "interrupted"] && peer.isClosed)
  }

  @Test func aWaitingHandlerHearsOfEachInterruptionOnce() {
    peer.send(request("GET /hold"))
    peer.connection.transportDidReceiveEnd()
    peer.connection.shutDown()
    peer.connection.shutDown()
    peer.connection.transportDidFail()
    #expect(peer.happenings == ["halfClose", "shutdown", "abandoned"])
  }

  @Test func theDateFollowsTheClock() {
    for time in ["00:00:00", "00:00:02"] {
      peer.send(request("GET /hold"))
      peer.held?.respond(Response(.noContent))
      #expect(peer.receiveWhole().contains("Date: Thu, 01 Jan 1970 \(time) GMT"))
      peer.wait(seconds: 2)
    }
  }

  @Test func noValueCanStartAHeaderOfItsOwn() {
    peer.send(request("GET /hold"))
    peer.held?.respond(Response(.noContent, headers: ["A": "b\r\nC: d"]))
    #expect(peer.receive() == "HTTP/1.1 204 No Content\r\nA: bC: d\r\n\r\n")
  }
}
