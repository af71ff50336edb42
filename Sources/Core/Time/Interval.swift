/// A length of time. Arithmetic saturates, so no duration that a client names can trap.
package struct Interval: Hashable, Comparable, Sendable {
  package var nanoseconds: Int

  package init(nanoseconds: Int) { self.nanoseconds = nanoseconds }

  package static var zero: Self { Self(nanoseconds: 0) }

  package static func milliseconds(_ count: Int) -> Self { Self(nanoseconds: 1_000_000) * count }
  package static func seconds(_ count: Int) -> Self { milliseconds(1000) * count }
  package static func minutes(_ count: Int) -> Self { seconds(60) * count }
  package static func hours(_ count: Int) -> Self { minutes(60) * count }

  package var microseconds: Int { nanoseconds / 1000 }
  package var milliseconds: Int { nanoseconds / 1_000_000 }

  package static func < (lhs: Self, rhs: Self) -> Bool { lhs.nanoseconds < rhs.nanoseconds }

  package static func + (lhs: Self, rhs: Self) -> Self {
    Self(nanoseconds: lhs.nanoseconds.saturatingAdding(rhs.nanoseconds))
  }

  package static func * (lhs: Self, rhs: Int) -> Self {
    Self(nanoseconds: lhs.nanoseconds.saturatingMultiplied(by: rhs))
  }
}

extension Interval: LosslessStringConvertible {
  /// How to write a duration, for error messages.
  package static let syntax = "a number with a unit (ms, s, m, h or d), such as 250ms or 1.5s"

  private static let units = [
    ("ms", 1_000_000), ("s", 1_000_000_000), ("m", 60_000_000_000), ("h", 3_600_000_000_000),
    ("d", 86_400_000_000_000),
  ]

  /// Reads `250ms`, `1.5s`, `2m`, `1h` or `1d`.
  package init?(_ text: String) {
    guard let nanoseconds = Int(quantity: text, units: Self.units) else { return nil }
    self.init(nanoseconds: nanoseconds)
  }

  /// The duration in the largest unit that it is a whole number of. A single day reads `24h`.
  package var description: String {
    let unit = Self.units.last { name, size in
      nanoseconds.isMultiple(of: size) && nanoseconds >= (name == "d" ? 2 * size : size)
    }
    if let (name, size) = unit { return "\(nanoseconds / size)\(name)" }
    var text = Array("\(milliseconds)".utf8)
    text.append(fraction: nanoseconds % 1_000_000, digits: 6)
    return String(utf8: text) + "ms"
  }
}
