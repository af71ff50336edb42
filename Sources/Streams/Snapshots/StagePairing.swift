/// Says which saved stage each stage of a definition goes on from, after an edit.
package struct StagePairing: Sendable {
  package struct Heritage: Sendable {
    /// Values of a stage that the edit has removed.
    package enum Leftover: Sendable {
      case inputs(ofSite: Int)
      case outputs(ofSite: Int)
    }

    /// The saved stage in whose place it stands, or `nil` if it is new.
    package var predecessor: Int?
    /// If not, it takes over only whether that one has ended.
    package var takesState = true
    /// Whether its computed arguments are written as before, so that their results still hold.
    package var keepsArguments = true
    /// Whether its chain has a new source, and so runs even if it had ended.
    package var isRenewed = false
    /// What is put on the edge after it, oldest first.
    package var leftovers: [Leftover] = []

    var isEmptyInsertion: Bool { predecessor == nil && leftovers.isEmpty }

    package init(predecessor: Int?) { self.predecessor = predecessor }
  }

  /// For a definition that has not changed.
  package static let unchanged = Self(bySite: nil)

  private let bySite: [Int: Heritage]?

  /// The saved stages that an edit has given a successor.
  let predecessors: Set<Int>

  package init(bySite: [Int: Heritage]?) {
    self.bySite = bySite
    predecessors = Set(bySite?.values.compactMap(\.predecessor) ?? [])
  }

  subscript(site: Site) -> Heritage {
    guard let bySite else { return Heritage(predecessor: site.id) }
    return bySite[site.id] ?? Heritage(predecessor: nil)
  }
}
