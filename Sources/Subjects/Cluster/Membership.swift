import Core
import Log

/// A table's part in a cluster. It is guarded by the hub's lock.
final class Membership {
  static let firstLocalIncarnation: UInt64 = 1 << 60

  let node = UInt64.random(in: 1 ... .max)
  var agreement = Agreement()
  var agenda = Agenda()
  /// Wakes the replica, which sends the agenda.
  let inbox = Inbox()
  /// Takes the outcomes of changes as they are enacted, and wakes nobody.
  let scratch = Inbox()

  /// Whether it has ever caught up with the journal.
  var hasJoined = false
  /// While this is set, the table changes as every node's does, and this node's limits do not apply.
  var isEnacting = false
  /// Whether the others may be wrong about which subjects this node reads.
  var owesRollCall = false
  var owesSnapshot = false
  /// Whether it has dropped values for lack of memory, which another node may still have.
  var hasShed = false
  /// Pipelines that it cannot compile, and so must not claim.
  var leftOut: Set<Name> = []
  /// Why the journal last refused an entry, since it last gave one back.
  var lastError: StoreError?

  /// What the broker has yet to hear of: pipelines and leases that changed, and logs that no lease has.
  var changed: Set<Name> = []
  var retiredLogs: [Name] = []

  /// Counts the logs that only this node has, from a place where no other node counts.
  var lastLocalIncarnation: UInt64 = Membership.firstLocalIncarnation + .random(in: 0..<1 << 59)

  var hasNews: Bool { hasJoined && !changed.isEmpty }

  init() { scratch.isSignalled = true }
}
