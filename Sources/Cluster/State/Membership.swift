import Core
import Journal

/// The nodes of a cluster, as the journal shows them. All times are the journal's.
struct Membership {
  private struct Member: Packable {
    /// A command with this number or a lower one is a repeat, or has been overtaken.
    var lastCommand: UInt64 = 0
    var lastSeen = Timestamp.earliest
    var isPresent = false
    /// The beginning of a command that is too large for one entry.
    var fragments: [UInt8] = []

    init() {}

    init(from unpacker: inout Unpacker) throws {
      lastCommand = try unpacker.take()
      lastSeen = try unpacker.take()
      isPresent = try unpacker.take()
      fragments = Array(try unpacker.blob())
    }

    func pack(into packer: inout Packer) {
      packer.put(lastCommand, lastSeen, isPresent, Blob(fragments))
    }
  }

  static let heartbeatInterval = Interval.milliseconds(1500)
  /// After this much silence a node's leases may be claimed.
  private static let leaseTimeout = Interval.seconds(6)
  /// For this long after sending an entry that came back, a node can count on its leases.
  static let safeLeaseTime = Interval.seconds(5)
  /// After this much its readers count no more.
  private static let presenceTimeout = Interval.minutes(1)
  /// After this much it is forgotten.
  private static let memberTimeout = Interval.hours(24)
  /// A silence of all nodes this long was the journal's fault, and is held against none of them.
  private static let outage = Interval.seconds(4)

  private var members: [UInt64: Member] = [:]

  func isPresent(_ node: UInt64) -> Bool { members[node]?.isPresent == true }

  /// Whether it has been heard from lately enough to keep its leases.
  func isAlive(_ node: UInt64, at now: Timestamp) -> Bool {
    members[node].map { $0.isPresent && now <= $0.lastSeen + Self.leaseTimeout } ?? false
  }

  func aliveNodes(at now: Timestamp) -> Set<UInt64> {
    Set(members.keys.filter { isAlive($0, at: now) })
  }

  /// Notes a node's command. Returns `false` if it is a repeat, and so must not be applied.
  mutating func accept(command number: UInt64, from node: UInt64, at now: Timestamp) -> Bool {
    guard number > members[node]?.lastCommand ?? 0 else { return false }
    members[node, default: Member()].lastCommand = number
    members[node]?.lastSeen = now
    members[node]?.isPresent = true
    return true
  }

  /// Returns the command once it is whole.
  mutating func add(fragment: [UInt8], from node: UInt64, isFirst: Bool, isLast: Bool) -> [UInt8]? {
    // Its beginning is gone if the node was silent for so long that it was forgotten.
    guard isFirst || members[node]?.fragments.isEmpty == false else { return nil }
    if isFirst { members[node]?.fragments = [] }
    members[node]?.fragments += fragment
    guard isLast else { return nil }
    defer { members[node]?.fragments = [] }
    return members[node]?.fragments
  }

  mutating func markAbsent(_ node: UInt64) { members[node]?.isPresent = false }

  /// Lets time pass between two entries. Returns the nodes that have now been silent for too long.
  mutating func advance(from last: Timestamp, to now: Timestamp) -> [UInt64] {
    var silent: [UInt64] = []
    for (node, member) in members {
      if member.isPresent, last + Self.outage < now {
        members[node]?.lastSeen = now
      } else if member.isPresent, member.lastSeen + Self.presenceTimeout < now {
        markAbsent(node)
        silent.append(node)
      } else if !member.isPresent, member.lastSeen + Self.memberTimeout < now {
        members[node] = nil
      }
    }
    return silent
  }
}

extension Membership: Packable {
  init(from unpacker: inout Unpacker) throws { members = try unpacker.take() }

  func pack(into packer: inout Packer) { packer.put(members) }
}
