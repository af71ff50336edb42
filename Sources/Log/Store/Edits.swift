package import Core

/// Changes that have taken effect in memory, and wait to be stored.
package struct Edits: Sendable {
  package var removedLogs: [UInt64] = []
  package var tombstones: [Tombstone] = []
  /// `nil` removes a pattern's defaults.
  package var defaults: [NamePattern: SubjectSettings?] = [:]
  package var clockCorrections: [ClockHistory.Correction] = []
  /// To be applied in order.
  package var state: [StateEdit] = []

  package init() {}

  package var isEmpty: Bool {
    removedLogs.isEmpty && tombstones.isEmpty && defaults.isEmpty && clockCorrections.isEmpty
      && state.isEmpty
  }

  package mutating func leaveOut(_ names: TransientNames) {
    guard !names.isEmpty else { return }
    tombstones.removeAll { names.contains($0.name) }
    defaults = defaults.filter { !names.contains($0.key) }
  }

  /// Takes back edits that could not be stored. These are newer, and so win.
  package mutating func prepend(_ earlier: Edits) {
    removedLogs = earlier.removedLogs + removedLogs
    tombstones = earlier.tombstones + tombstones
    defaults.merge(earlier.defaults) { newer, _ in newer }
    clockCorrections = earlier.clockCorrections + clockCorrections
    // Otherwise the list would grow with every edit for as long as the store fails.
    let overwritten = Set(state.compactMap(\.key))
    state = earlier.state.filter { $0.key.map(overwritten.contains) != true } + state
  }
}
