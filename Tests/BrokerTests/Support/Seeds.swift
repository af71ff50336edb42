import Foundation
import Testing

/// The seeds that `WEIR_SEEDS` names, as in `7` or `1-50000`, or else the usual ones.
func chosenSeeds(usually usual: ClosedRange<Int>) throws -> ClosedRange<Int> {
  guard let text = ProcessInfo.processInfo.environment["WEIR_SEEDS"] else { return usual }
  let bounds = text.split(separator: "-").compactMap { Int($0) }
  return try #require(bounds.first)...#require(bounds.last)
}
