import Core

/// Keeps a merged reader's position up to date, and short enough for an event id.
struct MergeProgress {
  private(set) var position: MergedPosition
  /// For each lead, the sequence at which the other subjects have caught up with it.
  private var leadEnds: [UInt64]
  private let maxLength: Int

  /// `now` is the store's sequence, which no lead of a position that was resumed lies beyond.
  init(from position: MergedPosition, now: UInt64, maxLength: Int) {
    self.position = position
    self.leadEnds = position.leads.map { _ in now }
    self.maxLength = maxLength
    shorten()
  }

  mutating func pass(_ sequence: UInt64) {
    position.pass(sequence)
    while let index = leadEnds.firstIndex(where: { $0 <= sequence }) {
      removeLead(at: index)
    }
    shorten()
  }

  mutating func lead(_ incarnation: UInt64, to offset: Int, until sequence: UInt64) {
    dropLead(of: incarnation)
    let passed = position.cohorts.reduce(position.progress.passed) { min($0, $1.progress.passed) }
    guard sequence > passed else { return }
    position.leads.append(MergedPosition.Lead(incarnation: incarnation, offset: offset))
    leadEnds.append(sequence)
    shorten()
  }

  mutating func dropLead(of incarnation: UInt64) {
    if let index = position.leads.firstIndex(where: { $0.incarnation == incarnation }) {
      removeLead(at: index)
    }
  }

  /// Forgetting a lead can make a resume repeat a gap or an ending, but never lose a value.
  private mutating func shorten() {
    while !position.leads.isEmpty, position.length > maxLength {
      removeLead(at: position.leads.count - 1)
    }
  }

  private mutating func removeLead(at index: Int) {
    position.leads.remove(at: index)
    leadEnds.remove(at: index)
  }
}
