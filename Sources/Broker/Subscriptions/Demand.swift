import Core
package import JSON

/// How many values may be sent. As in Combine, a count that overflows becomes unlimited.
package struct Demand: Hashable, Sendable {
  /// `Int.max` is unlimited, and is never used up.
  package private(set) var available: Int

  package static var unlimited: Self { Self(.max) }

  package init(_ count: Int) { available = max(0, count) }

  /// Reads a whole number that is not negative, or `"unlimited"`.
  package init?(json: JSON) {
    let count = json == "unlimited" || json.double ?? 0 >= Double(Int.max) ? .max : json.int
    guard let count, count >= 0 else { return nil }
    self.init(count)
  }

  /// `nil` if unlimited.
  package var count: Int? { available == .max ? nil : available }

  package mutating func add(_ other: Self) {
    available = available.saturatingAdding(other.available)
  }

  mutating func use(_ count: Int) {
    if available != .max { available -= count }
  }
}
