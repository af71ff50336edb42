import Core
import Log
import Signals
import Subjects

/// What a node proposes. An entry of the journal is a node's id and some commands, each numbered.
///
/// Every node applies every command alike, so the outcome may depend only on the journal: never on a
/// node's clock, limits, readers or memory.
enum JournalCommand {
  /// Shows that the node is alive. Once it is applied, so is everything that was before it.
  case heartbeat
  case leave
  /// Each node's first command. Event ids from then on carry this epoch.
  case beginEpoch(Epoch)
  case change(Change, room: RoomBound? = nil)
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

  /// Part of a command that is too large for one entry.
  case fragment([UInt8], isFirst: Bool, isLast: Bool)
  case editState([StateEdit])

  /// Where the node's slowest reader of a `block` subject stands, if it has any.
  case floor(Name, incarnation: UInt64, offset: Int?)
  /// The readers before this offset have kept a `block` subject full for too long.
  case failReaders(Name, incarnation: UInt64, before: Int)
  /// What a run holds of a subject.
  case hold(Fence, Name, SharedHold?)
  /// The patterns whose new subjects a run holds, and whether it conflates each.
  case holdPatterns(Fence, [NamePattern: Bool])
  /// The subject at which a run waits for room.
  case wait(Fence, at: Name?)
  case stall(Fence, StreamError?)

  /// Asks the nodes that have these runs to commit all that they have done, and to stop.
  case stop([Name], for: Lease.Stop.Purpose)
  case stopped(Fence)
  /// Withdraws the node's requests to stop these runs.
  case resume([Name])

  /// The proposer compacts, unless another node is doing so or has made a later snapshot.
  case beginCompaction(lastSnapshot: UInt64)
  case archive(ArchiveUpdate)
  /// The outcome is `nil` if it has failed.
  case endCompaction(CompactionOutcome?)
  /// This many items of garbage have been collected in all.
  case collected(Int)
  /// What NATS has been found to hold at most, or `nil` if it now holds more.
  case capacity(Int?)
}

/// How far a `block` subject may grow, as the proposer of a change saw its readers.
///
/// Other nodes may fill that room first. The change is then refused, and waits for room again.
struct RoomBound {
  let incarnation: UInt64
  let offset: Int
  let bytes: Int

  /// `nil` if nobody could be blocking it.
  init?(in subject: Subject) {
    guard let floor = subject.floor else { return nil }
    let retention = subject.settings.retention
    self.init(
      incarnation: subject.incarnation, offset: floor.saturatingAdding(retention.values),
      bytes: subject.mark(nearestTo: floor).bytes.saturatingAdding(retention.bytes))
  }

  init(incarnation: UInt64, offset: Int, bytes: Int) {
    self.incarnation = incarnation
    self.offset = offset
    self.bytes = bytes
  }

  func admits(_ values: ValueBatch, to subject: Subject) -> Bool {
    let tail = subject.log.tail
    return subject.incarnation != incarnation
      || (tail.offset + values.count <= offset && tail.bytes + values.bytes.count <= bytes)
  }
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
    /// The term of the lease whose checkpoint it was checked against. If that has passed, nothing changes.
    var term: UInt64?
  }

  var subjects: [SubjectDefinition] = []
  var pipelines: [PipelineRevision] = []
  /// The version of all pipelines that those were checked against. If it has passed, nothing changes.
  var baseVersion: UInt64 = 0
  /// What has to be true of each of `subjects`.
  var condition: DefinitionCondition?
}
