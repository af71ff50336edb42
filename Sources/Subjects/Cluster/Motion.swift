package import Core
package import Log

/// What a node proposes. An entry of the journal is a node's id and some motions, each numbered.
///
/// Every node enacts every motion alike, so the outcome may depend only on the journal: never on a
/// node's clock, limits, readers or memory.
enum Motion {
  /// Shows that the node lives. Once it is enacted, so is everything that was before it.
  case beat
  case leave
  case change(Change)
  /// The node has gained its first reader of a subject, or lost its last. It names the incarnation that it
  /// knows, since the name may have been deleted or used afresh by the time this is enacted.
  case reading(Name, incarnation: UInt64, Bool)
  case expire(Name, linger: Interval)
  case amend(Amendment)
  case connect(Name, Bool)
  /// Takes over those of these leases that have lapsed.
  case claim([Name])
  /// The first to be proposed counts.
  case adminToken(String)
  /// If the journal has grown by this much since the last one, the proposer takes a snapshot.
  case snapshot(after: Int)
  /// Part of a motion that is too large for one entry.
  case fragment([UInt8], isFirst: Bool, isLast: Bool)
}

/// Changes to definitions, which are made all or not at all.
package struct Amendment: Sendable {
  /// Without settings, a pattern's defaults are removed.
  package struct SubjectDefinition: Sendable {
    let pattern: NamePattern
    let settings: SubjectSettings?

    package init(_ pattern: NamePattern, as settings: SubjectSettings?) {
      (self.pattern, self.settings) = (pattern, settings)
    }
  }

  package struct Revision: Sendable {
    let name: Name
    /// `nil` deletes the pipeline.
    let definition: [UInt8]?
    /// Whether its lease and its log end, and it gets new ones if it has `log`.
    package var restarts = true
    package var log: SubjectSettings?
    package var isManual = false

    package init(of name: Name, to definition: [UInt8]?) {
      (self.name, self.definition) = (name, definition)
    }
  }

  package var subjects: [SubjectDefinition] = []
  package var pipelines: [Revision] = []
  /// The version of all pipelines that those were checked against. If it has passed, nothing changes.
  package var basis: UInt64 = 0
  /// What has to be true of each of `subjects`.
  package var condition: DefinitionCondition?

  package init() {}
}
