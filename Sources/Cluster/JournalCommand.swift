import Core
import Log
import Subjects

/// What a node proposes. An entry of the journal is a node's id and some commands, each numbered.
///
/// Every node applies every command alike, so the outcome may depend only on the journal: never on a
/// node's clock, limits, readers or memory.
enum JournalCommand {
  /// Shows that the node is alive. Once it is applied, so is everything that was before it.
  case heartbeat
  case leave
  case change(Change)
  /// The node has gained its first reader of a subject, or lost its last. It names the incarnation
  /// that it knows, since the name may have been deleted or used afresh by the time this is applied.
  case reading(Name, incarnation: UInt64, Bool)
  case expire(Name, linger: Interval)
  case define(DefinitionChange)
  case connect(Name, Bool)
  /// Takes over those of these leases that have lapsed.
  case claim([Name])
  /// The first to be proposed counts.
  case adminToken(String)
  /// If the journal has grown by this much since the last snapshot, the proposer takes one.
  case snapshot(after: Int)
  /// Part of a command that is too large for one entry.
  case fragment([UInt8], isFirst: Bool, isLast: Bool)
  case editState([StateEdit])
}

/// What came of a command.
struct CommandResult {
  /// For a change.
  var receipt: Receipt?
  /// For a definition, whether what it defines was there before.
  var existed = false
}

/// Changes to definitions, which are made all or not at all.
struct DefinitionChange: Sendable {
  struct SubjectDefinition: Sendable {
    let pattern: NamePattern
    /// `nil` removes a pattern's defaults.
    let settings: SubjectSettings?
  }

  struct PipelineRevision: Sendable {
    let name: Name
    /// `nil` deletes the pipeline.
    let definition: [UInt8]?
    /// Whether its lease and its log end. It then gets new ones if it has `log`.
    var restarts = true
    /// The settings of its log, if it has a standing run.
    var log: SubjectSettings?
    var isManual = false
    /// Whether its `always` run goes on with its state under a changed definition.
    var editsRun = false
  }

  var subjects: [SubjectDefinition] = []
  var pipelines: [PipelineRevision] = []
  /// The version of all pipelines that those were checked against. If it has passed, nothing changes.
  var baseVersion: UInt64 = 0
  /// What has to be true of each of `subjects`.
  var condition: DefinitionCondition?
}
