/// The sequences whose values a group has settled, as ranges.
///
/// A range also takes in the sequences between two of the group's values, which belong to other
/// subjects. So there is about one range for each value that is unsettled, however many are settled.
struct SettledRanges: Equatable {
  /// In order. No two overlap or touch.
  private(set) var ranges: [Range<UInt64>] = []

  /// Every sequence up to this one is settled.
  var floor: UInt64 { ranges.first.flatMap { $0.lowerBound <= 1 ? $0.upperBound - 1 : nil } ?? 0 }

  /// The last sequence that is settled.
  var ceiling: UInt64 { ranges.last.map { $0.upperBound - 1 } ?? 0 }

  func contains(_ sequence: UInt64) -> Bool {
    let index = firstIndex(endingAtOrAfter: sequence + 1)
    return index < ranges.count && ranges[index].contains(sequence)
  }

  mutating func insert(_ range: Range<UInt64>) {
    guard !range.isEmpty else { return }
    let first = firstIndex(endingAtOrAfter: range.lowerBound)
    var end = first
    while end < ranges.count, ranges[end].lowerBound <= range.upperBound { end += 1 }
    guard first < end else { return ranges.insert(range, at: first) }
    ranges[first] =
      min(
        range.lowerBound, ranges[first].lowerBound)..<max(
        range.upperBound, ranges[end - 1].upperBound)
    ranges.removeSubrange(first + 1..<end)
  }

  private func firstIndex(endingAtOrAfter sequence: UInt64) -> Int {
    var candidates = ranges.indices
    while !candidates.isEmpty {
      let middle = candidates.lowerBound + candidates.count / 2
      candidates =
        ranges[middle].upperBound < sequence
        ? middle + 1..<candidates.upperBound : candidates.lowerBound..<middle
    }
    return candidates.lowerBound
  }
}
