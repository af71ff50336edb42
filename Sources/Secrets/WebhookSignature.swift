import Core

/// What the headers of a webhook claim about its body.
package struct WebhookSignature: Sendable {
  /// Why the headers cannot be right, whatever the body.
  package enum Flaw: Error {
    case missing(header: String)
    case malformed(header: String)
    /// The signed time is too far from now, so the request may be a replay.
    case untimely
  }

  private static let tolerance = Interval.minutes(5)

  /// The id that the sender gives to every attempt at this delivery, if the scheme has a header for it.
  package private(set) var deliveryID: String?
  /// What is signed before the body.
  private var preamble = ""
  private var encoding = Verification.Encoding.hex
  /// There are several while a sender changes its secret.
  private var candidates: [[UInt8]] = []

  init(
    _ scheme: Verification.Scheme, in headers: [(name: String, value: String)], at now: Timestamp
  ) throws(Flaw) {
    func header(_ name: String) throws(Flaw) -> String {
      let lowercased = name.lowercased()
      guard let field = headers.first(where: { $0.name.lowercased() == lowercased }) else {
        throw .missing(header: name)
      }
      return field.value
    }
    func time(_ text: String, from name: String) throws(Flaw) -> String {
      guard let seconds = Int(digits: text.utf8) else { throw .malformed(header: name) }
      let signed = Timestamp(microseconds: seconds.saturatingMultiplied(by: 1_000_000))
      guard (now - Self.tolerance...now + Self.tolerance).contains(signed) else { throw .untimely }
      return text
    }
    func time(in name: String) throws(Flaw) -> String { try time(header(name), from: name) }

    let text = try header(scheme.header)
    switch scheme {
    case .github:
      candidates = Self.items([text], after: "sha256=")
      deliveryID = try? header("X-GitHub-Delivery")
    case .stripe:
      let items = text.split { $0 == "," || $0 == " " }
      let stamp = String(utf8: Self.items(items, after: "t=").first ?? [])
      preamble = "\(try time(stamp, from: scheme.header))."
      candidates = Self.items(items, after: "v1=")
    case .slack:
      preamble = "v0:\(try time(in: "X-Slack-Request-Timestamp")):"
      candidates = Self.items([text], after: "v0=")
    case .standard:
      let id = try header("webhook-id")
      deliveryID = id
      preamble = "\(id).\(try time(in: "webhook-timestamp"))."
      encoding = .base64
      candidates = Self.items(text.split(separator: " "), after: StandardWebhooks.version)
    case .hmac(_, let prefix, let chosen):
      encoding = chosen
      candidates = Self.items([text], after: prefix)
    }
    guard !candidates.isEmpty else { throw .malformed(header: scheme.header) }
  }

  /// Whether it was made for this body with one of the keys.
  package func isRight(for body: ArraySlice<UInt8>, keys: [[UInt8]]) -> Bool {
    let message = Array(preamble.utf8) + body
    let guesses = encoding == .hex ? candidates.map { $0.map(\.lowercased) } : candidates
    return keys.contains { key in
      let expected = encode(Crypto.hmacSHA256(of: message, key: key))
      return guesses.contains { Crypto.isEqual($0, to: expected) }
    }
  }

  private func encode(_ digest: [UInt8]) -> [UInt8] {
    switch encoding {
    case .base64: BaseEncoding.base64.encode(digest)
    case .hex: digest.reduce(into: []) { $0.append(number: UInt64($1), radix: 16, width: 2) }
    }
  }

  /// The rest of each item that starts with the prefix.
  private static func items(_ items: [some StringProtocol], after prefix: String) -> [[UInt8]] {
    items.filter { $0.utf8.starts(with: prefix.utf8) }
      .map { Array($0.utf8.dropFirst(prefix.utf8.count)) }
  }
}
