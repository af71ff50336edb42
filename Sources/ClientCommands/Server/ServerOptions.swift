package import Core
import Curl

/// Where the server is and how to call it. All the commands that are its clients have these.
package struct ServerOptions: Sendable {
  package var url = "http://localhost:8080"
  package var token: String?
  /// A PEM file of authorities to trust in place of the system's.
  package var certificatesPath: String?
  /// How long to go on trying while the server is away. With `nil`, the command decides.
  package var retryTimeout: Interval?

  package init() {}

  /// Returns the URL without a last slash, or `nil` if routes cannot be added to it.
  package static func baseURL(from text: String) -> String? {
    guard BlockingSession.accepts(url: text), !text.contains(where: "?#".contains) else {
      return nil
    }
    return text.last == "/" ? String(text.dropLast()) : text
  }
}
