/// Says which saved stage each stage of a definition goes on from, after an edit.
package struct StagePairing: Sendable {
  package struct Migration: Sendable {
    /// Values of a stage that the edit has removed.
    package enum ReroutedValues: Sendable {
      case inputs(ofStage: Int)
      case outputs(ofStage: Int)
    }

    /// The saved stage in whose place it stands, or `nil` if it is new.
    package var predecessor: Int?
    /// If not, it takes over only whether that one has ended.
    package var takesState = true
    /// Whether its computed arguments are written as before, so that their results still hold.
    package var keepsArguments = true
    /// Whether its chain has a new source, and so runs even if it had ended.
    package var hasNewSource = false
    /// What is put on the edge after it, oldest first.
    package var rerouted: [ReroutedValues] = []

    var isEmptyInsertion: Bool { predecessor == nil && rerouted.isEmpty }

    package init(predecessor: Int?) { self.predecessor = predecessor }
  }

  /// For a definition that has not changed.
  package static let unchanged = Self(byStage: nil)

  private let byStage: [Int: Migration]?

  /// The saved stages that an edit has given a successor.
  let predecessors: Set<Int>

  package init(byStage: [Int: Migration]?) {
    self.byStage = byStage
    predecessors = Set(byStage?.values.compactMap(\.predecessor) ?? [])
  }

  subscript(location: StageLocation) -> Migration {
    guard let byStage else { return Migration(predecessor: location.id) }
    return byStage[location.id] ?? Migration(predecessor: nil)
  }
}
