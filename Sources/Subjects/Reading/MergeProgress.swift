import Core

/// Keeps a merged reader's position up to date, and short enough for an event id.
struct MergeProgress {
  private(set) var position: MergedPosition
  /// For each early place, the sequence at which the other subjects have caught up with it.
  private var earlyPlaceEnds: [UInt64]
  private let maxLength: Int

  /// `now` is the store's sequence, which no early place of a position that was resumed lies beyond.
  init(from position: MergedPosition, now: UInt64, maxLength: Int) {
    self.position = position
    self.earlyPlaceEnds = position.earlyPlaces.map { _ in now }
    self.maxLength = maxLength
    shorten()
  }

  mutating func pass(_ sequence: UInt64) {
    position.pass(sequence)
    while let index = earlyPlaceEnds.firstIndex(where: { $0 <= sequence }) {
      removeEarlyPlace(at: index)
    }
    shorten()
  }

  mutating func noteEarlyPlace(_ incarnation: UInt64, to offset: Int, until sequence: UInt64) {
    dropEarlyPlace(of: incarnation)
    let passed = position.groups.reduce(position.progress.passed) { min($0, $1.progress.passed) }
    guard sequence > passed else { return }
    position.earlyPlaces.append(MergedPosition.EarlyPlace(incarnation: incarnation, offset: offset))
    earlyPlaceEnds.append(sequence)
    shorten()
  }

  mutating func dropEarlyPlace(of incarnation: UInt64) {
    if let index = position.earlyPlaces.firstIndex(where: { $0.incarnation == incarnation }) {
      removeEarlyPlace(at: index)
    }
  }

  /// Forgetting an early place can make a resume repeat a gap or an ending, but never lose a value.
  private mutating func shorten() {
    while !position.earlyPlaces.isEmpty, position.length > maxLength {
      removeEarlyPlace(at: position.earlyPlaces.count - 1)
    }
  }

  private mutating func removeEarlyPlace(at index: Int) {
    position.earlyPlaces.remove(at: index)
    earlyPlaceEnds.remove(at: index)
  }
}
