import CNATS
import Core

/// A NATS server's URL, which may hold `user:password@` or `token@`. It prints without them.
package struct ServerURL: CustomStringConvertible {
  /// libnats decodes percent escapes from 3.9 on, and then refuses a stray `%`.
  private static let libraryDecodes = nats_GetVersionNumber() >= 0x03_09_00

  private let scheme: Substring?
  /// Nothing, a token, or a user and a password.
  private let secrets: [String]
  private let address: Substring

  package init?(_ text: String) {
    let parts = text.split(separator: "/", omittingEmptySubsequences: false)
    let hasScheme =
      parts.count == 3 && ["nats:", "tls:"].contains(parts[0]) && parts[1].isEmpty
      && !parts[2].isEmpty
    guard hasScheme || parts.count == 1, let authority = parts.last else { return nil }
    scheme = hasScheme ? parts[0] : nil
    if let at = authority.lastIndex(of: "@") {
      secrets = authority[..<at]
        .split(separator: ":", maxSplits: 1, omittingEmptySubsequences: false).map(Self.decode)
      address = authority[at...].dropFirst()
    } else {
      (secrets, address) = ([], authority)
    }
    // What is no port may be a password that a comma has cut short, and libnats would quote it.
    guard Self.port(in: address).allSatisfy(\.isNumber) else { return nil }
  }

  package var description: String {
    secrets.isEmpty ? (scheme.map { "\($0)//" } ?? "") + address : String(address)
  }

  var wantsTLS: Bool { scheme == "tls:" }

  /// Whether it looks like the rest of a URL that was split at a comma in its secret.
  var mayBeRemainder: Bool { scheme == nil && !secrets.isEmpty }

  /// The URL with its secrets, spelled so that libnats sends them as they are meant.
  var libraryForm: String {
    let escaped = secrets.enumerated().map { Self.escape($1, isPassword: $0 == 1) }
    let userInfo = escaped.isEmpty ? "" : escaped.joined(separator: ":") + "@"
    return "\(scheme ?? "nats:")//\(userInfo)\(address)"
  }

  private static func port(in address: Substring) -> Substring {
    guard let colon = address.lastIndex(where: { $0 == ":" || $0 == "]" }) else { return "" }
    return address[colon...].dropFirst()
  }

  /// A secret with a stray `%`, or whose escapes are not UTF-8, was never encoded, and so is kept.
  private static func decode(_ secret: Substring) -> String {
    let bytes = secret.utf8.percentDecoded()
    let escapes = secret.utf8.count { $0 == UInt8(ascii: "%") }
    guard bytes.count == secret.utf8.count - 2 * escapes else { return String(secret) }
    return String(validating: bytes, as: UTF8.self) ?? String(secret)
  }

  /// libnats pastes a secret into the JSON of `CONNECT` as it is, so it needs JSON's escapes. One
  /// of those also hides a colon that libnats would take for the end of the user's name.
  private static func escape(_ secret: String, isPassword: Bool) -> String {
    secret.unicodeScalars.map { scalar in
      switch scalar {
      case "%" where libraryDecodes: "%25"
      case ":" where isPassword: ":"
      case ":", "\"", "\\", "\0"..<" ":
        (scalar.value < 16 ? "\\u000" : "\\u00") + String(scalar.value, radix: 16)
      default: String(scalar)
      }
    }.joined()
  }
}
