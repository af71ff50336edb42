import Bodies
package import Core
import JSON
package import Signals
package import Streams

/// A reply whose status is not the one that was wanted. The start of its body goes into the error.
package struct RefusedReply {
  private static let excerptSize = 4096

  private let head: ReplyHead
  private let retryAfter: Int?
  /// `nil` once no more of the body is wanted, or can be decoded.
  private var decoder: ContentDecoder?
  private var excerpt: [UInt8] = []

  init(_ head: ReplyHead, at now: Timestamp) {
    self.head = head
    retryAfter = head.retryAfter(at: now)
    decoder = try? head.makeDecoder()
  }

  package init(status: Int, headers: [OutboundHeader], at now: Timestamp) {
    self.init(ReplyHead(status: status, headers: headers), at: now)
  }

  /// Whether the error has all of the body that it will get.
  package var isComplete: Bool { decoder == nil }

  /// Whether the status suggests that a later attempt may succeed.
  var isTemporary: Bool { head.status == 429 || (500..<600).contains(head.status) }

  package var error: StreamError {
    var members: JSON.Object = [
      "code": "status", "status": JSON(head.status), "headers": .object(head.headers),
      "body": .string(String(utf8: excerpt)),
    ]
    members["retryAfter"] = retryAfter.map { JSON($0) }
    return StreamError(normalizing: .object(members))
  }

  /// Whatever goes wrong with the body, the error is still the status.
  package mutating func receive(_ event: OutboundEvent) {
    guard var decoder = decoder.take(), case .body(let bytes) = event else { return }
    decoder.append(bytes[...], isLast: false)
    do {
      while excerpt.count <= Self.excerptSize, let text = try decoder.next() {
        excerpt += text.prefix(Self.excerptSize + 1 - excerpt.count)
      }
    } catch {
      return
    }
    guard excerpt.count > Self.excerptSize else {
      self.decoder = decoder
      return
    }
    // One byte more than the excerpt was read, to show whether the cut falls within a character.
    while let removed = excerpt.popLast(), UTF8.isContinuation(removed),
      excerpt.count > Self.excerptSize - 3
    {}
  }
}

extension StreamError {
  /// How long the error asks whoever tries again to wait.
  package var requestedDelay: Interval {
    guard let seconds = json["retryAfter"]?.double, seconds > 0 else { return .zero }
    return Interval(nanoseconds: Int(exactly: (seconds * 1e9).rounded()) ?? .max)
  }

  /// The same, up to an hour.
  var retryAfter: Interval { min(requestedDelay, .hours(1)) }
}
