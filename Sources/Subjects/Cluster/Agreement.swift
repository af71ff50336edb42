package import Core
package import Log

/// What all nodes of a cluster hold alike, besides the subjects.
struct Agreement {
  /// The nodes by id, which is new at each start.
  var members: [UInt64: Member] = [:]
  /// Their definitions, as JSON.
  var pipelines: [Name: Blob] = [:]
  /// Counts the changes to `pipelines`.
  var version: UInt64 = 0
  var leases: [Name: Lease] = [:]
  var lastTerm: UInt64 = 0
  var adminToken: String?
  /// How much the journal has grown since the last snapshot, and the entry at which that was begun.
  var growth = 0
  var lastSnapshot: UInt64 = 0

  /// Whether it has lately been heard from, by the journal's clock.
  func isAlive(_ node: UInt64, at now: Timestamp) -> Bool {
    members[node].map { $0.isPresent && now <= $0.lastSeen + Member.leaseTime } ?? false
  }

  func lapsedLeases(at now: Timestamp) -> [Name] {
    leases.filter { $1.isConnected && !isAlive($1.holder, at: now) }.map(\.key)
  }
}

struct Member {
  static let beatInterval = Interval.milliseconds(1500)
  /// After this much silence its leases may be claimed, its readers count no more, and it is forgotten.
  static let leaseTime = Interval.seconds(6)
  static let readingTime = Interval.minutes(1)
  static let memoryTime = Interval.hours(24)

  /// A motion with this number or a lower one is a repeat, or has been overtaken.
  var lastMotion: UInt64 = 0
  var lastSeen = Timestamp.earliest
  var isPresent = false
  var fragments: [UInt8] = []
}

/// An `always` or `manual` pipeline in a cluster: its log, and the node that runs it.
package struct Lease: Sendable {
  /// A private subject.
  package var log: Name
  var isManual = false
  package var isConnected = false
  var holder: UInt64 = 0
  /// Changes whenever the run starts, stops or moves.
  package var term: UInt64 = 0
  /// With all of its parts.
  package var checkpoint: Checkpoint?
}

extension Agreement: Packable {
  init(from unpacker: inout Unpacker) throws {
    (members, pipelines, version) = (try unpacker.take(), try unpacker.take(), try unpacker.take())
    (leases, lastTerm, adminToken) = (try unpacker.take(), try unpacker.take(), try unpacker.take())
    (growth, lastSnapshot) = (try unpacker.take(), try unpacker.take())
  }

  func pack(into packer: inout Packer) {
    packer.put(members, pipelines, version, leases, lastTerm, adminToken, growth, lastSnapshot)
  }
}

extension Member: Packable {
  init(from unpacker: inout Unpacker) throws {
    (lastMotion, lastSeen) = (try unpacker.take(), try unpacker.take())
    (isPresent, fragments) = (try unpacker.take(), Array(try unpacker.blob()))
  }

  func pack(into packer: inout Packer) {
    packer.put(lastMotion, lastSeen, isPresent, Blob(fragments))
  }
}

extension Lease: Packable {
  package init(from unpacker: inout Unpacker) throws {
    (log, isManual, isConnected) = (try unpacker.take(), try unpacker.take(), try unpacker.take())
    (holder, term, checkpoint) = (try unpacker.take(), try unpacker.take(), try unpacker.take())
  }

  package func pack(into packer: inout Packer) {
    packer.put(log, isManual, isConnected, holder, term, checkpoint)
  }
}
