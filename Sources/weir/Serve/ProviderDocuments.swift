import Access
import Bodies
import Core
import Curl
import JSON
import Operators
import Reactor
import Signals
import Streams

/// Brings a login provider's keys and its discovery document, from a file or with libcurl.
struct ProviderDocuments: DocumentLoader {
  private static let timeout = Interval.seconds(5)
  private static let maxSize = 1 << 20

  private let outbound: CurlOutbound
  private let loop: Loop

  init(on eventLoop: EventLoop) {
    outbound = CurlOutbound(forSecureURLsOn: eventLoop, limits: Limits())
    loop = eventLoop.loop
  }

  static func json(inFile path: String) throws -> JSON {
    try JSONFile(path: path).read(limits: Limits(), \.json)
  }

  func read(file path: String) -> Outcome {
    Result { try Self.json(inFile: path) }.mapError { AccessError("\($0)") }
  }

  func fetch(_ url: String, then completion: @escaping (Outcome) -> Void) {
    guard outbound.allows(url) else {
      return completion(.failure(AccessError("The URL must be https, or of this machine.")))
    }
    var request = OutboundRequest(url: url)
    request.followsRedirects = false
    request.defaultHeaders = [("Accept", "application/json")]
    var call: (any OutboundCall)?
    var timer: Timer?
    var body: [UInt8] = []
    func finish(with outcome: Outcome) {
      call.take()?.cancel()
      timer.take()?.cancel()
      completion(outcome)
    }
    func fail(_ reason: String) { finish(with: .failure(AccessError(reason))) }

    timer = Timer(on: loop) { fail("The answer took over \(Self.timeout).") }
    timer?.set(after: Self.timeout)
    call = outbound.send(request) { event in
      switch event {
      case .head(let status, _):
        if status != 200 { fail("The answer has the status \(status).") }
      case .body(let bytes):
        body += bytes
        if body.count > Self.maxSize {
          fail("The answer is over \(Self.maxSize.byteSizeDescription).")
        }
      case .end:
        finish(with: Self.json(in: body))
      case .interruption(let error), .failure(let error):
        fail(error.json["message"]?.string ?? error.code)
      }
    }
  }

  private static func json(in body: [UInt8]) -> Outcome {
    Result { () throws(BodyError) in
      try BodyReader.document(in: body[...], encoding: .plain, limit: maxSize, limits: Limits())
    }
    .map(JSON.init(minified:)).mapError { AccessError("The answer is not JSON. \($0.message)") }
  }
}
