/// Maps each stage of an edited definition to the saved stage that it takes over from.
package struct StagePairing: Sendable {
  /// What one stage of the new definition gets from the snapshot.
  package struct Migration: Sendable {
    /// The values that were in transit in a stage which the edit has removed.
    package enum ReroutedValues: Sendable {
      case inputs(ofStage: Int)
      case outputs(ofStage: Int)
    }

    /// The id of the saved stage that it replaces, or `nil` if it is new.
    package var predecessor: Int?
    /// If false, it starts empty and takes over only whether its predecessor had ended.
    package var takesState = true
    /// Whether its arguments are written as before, so that their recorded results still apply.
    package var keepsArguments = true
    /// Whether its chain has a new source, and so runs even if it had ended.
    package var hasNewSource = false
    /// The values that it emits ahead of its own, oldest first.
    package var rerouted: [ReroutedValues] = []

    /// Whether the stage is new and has no values to emit.
    var isEmptyInsertion: Bool { predecessor == nil && rerouted.isEmpty }

    package init(predecessor: Int?) { self.predecessor = predecessor }
  }

  /// For a definition that has not changed.
  package static let unchanged = Self(byStage: nil)

  private let byStage: [Int: Migration]?

  /// The saved stages that an edit has given a successor.
  let predecessors: Set<Int>

  /// `byStage` is keyed by the ids of the new definition. `nil` pairs each stage with itself.
  package init(byStage: [Int: Migration]?) {
    self.byStage = byStage
    predecessors = Set(byStage?.values.compactMap(\.predecessor) ?? [])
  }

  subscript(location: StageLocation) -> Migration {
    guard let byStage else { return Migration(predecessor: location.id) }
    return byStage[location.id] ?? Migration(predecessor: nil)
  }
}
