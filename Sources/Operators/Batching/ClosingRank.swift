import Core
import Streams

/// A window's place in the order in which a `bucket` closes them.
struct ClosingRank: Comparable {
  var instant: Timestamp
  var end: Timestamp
  /// Its place in the order of opening.
  var number: Int

  static func < (lhs: Self, rhs: Self) -> Bool {
    (lhs.instant.microseconds, lhs.end.microseconds, lhs.number)
      < (rhs.instant.microseconds, rhs.end.microseconds, rhs.number)
  }
}

extension ClosingRank: Transferable {
  /// It is before that of every window.
  static var blank: Self { Self(instant: .earliest, end: .earliest, number: 0) }

  mutating func transfer(_ archive: Archive) {
    archive.transfer(&instant)
    archive.transfer(&end)
    archive.transfer(&number)
  }
}
