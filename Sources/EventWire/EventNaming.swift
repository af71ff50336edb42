import Core
import JSON

/// Where the `event` field of a value in SSE comes from.
///
/// The cases are boxed, because every subscriber has a format and few of them name their events.
package indirect enum EventNaming: Equatable {
  /// Every value has this name.
  case fixed(String)
  /// A member of each value has its name. `otherwise` is for values that have no valid one.
  case member(String, otherwise: String?)

  /// What `isValidName` accepts, for error messages.
  package static let syntax = "1 to 64 of A-Z a-z 0-9 _ . : -, and not open, error or weir-…"

  /// `open` and `error` are reserved because `EventSource` fires events of those names itself.
  package static func isValidName(_ name: String) -> Bool {
    (1...64).contains(name.utf8.count)
      && name.utf8.allSatisfy { $0.isLetter || $0.isDigit || "_.:-".utf8.contains($0) }
      && name != "open" && name != "error" && !name.hasPrefix("weir-")
  }

  func name(of value: [UInt8]) -> String? {
    switch self {
    case .fixed(let name):
      name
    case .member(let key, let otherwise):
      JSON(minified: value)[key]?.string.flatMap { Self.isValidName($0) ? $0 : nil } ?? otherwise
    }
  }
}
