import Core
import Log

/// What came of a motion.
struct Enactment {
  var receipt: Receipt?
  /// For an amendment, whether what it defines was there before.
  var existed = false
}

/// Applies the journal, as every node does.
extension SubjectTable {
  /// A silence of all nodes this long was the journal's fault, and is held against none of them.
  private static let lull = Interval.seconds(4)
  /// What an entry counts toward a snapshot besides its bytes, since replaying many takes time too.
  private static let entryWeight = 512

  /// Returns whether the entry was this node's own.
  func enact(
    _ entry: [UInt8], numbered entryNumber: UInt64, at time: Timestamp, in cluster: Membership
  ) throws -> Bool {
    var unpacker = Unpacker(entry)
    let node = try unpacker.number()
    cluster.isEnacting = true
    defer { cluster.isEnacting = false }
    advance(to: time, in: cluster)
    cluster.agreement.growth += entry.count + Self.entryWeight

    let wasAbsent = cluster.agreement.members[node]?.isPresent != true
    var isNew = false
    while !unpacker.isAtEnd {
      let (number, motion) = (try unpacker.number(), try unpacker.take(Motion.self))
      guard number > cluster.agreement.members[node]?.lastMotion ?? 0 else { continue }
      isNew = true
      cluster.agreement.members[node, default: Member()].hear(motion: number, at: lastCommitTime)
      let outcome = try enact(motion, from: node, in: cluster)
      if case .snapshot = motion, case .success = outcome {
        cluster.agreement.lastSnapshot = entryNumber
      }
      if node == cluster.node, let waiter = cluster.agenda.remove(number: number) {
        answer(waiter, outcome)
      }
    }
    guard node == cluster.node, isNew else { return false }
    (failure, cluster.hasJoined) = (nil, true)
    if wasAbsent || cluster.owesRollCall { callRoll(in: cluster) }
    return true
  }

  /// The subject as all nodes have it. One that only this node's readers have asked for is not creationSequence.
  func born(_ name: Name) -> Subject? { subjects[name].flatMap { $0.isBorn ? $0 : nil } }

  func bear(_ name: Name) throws(Refusal) -> Subject {
    if let subject = born(name) { return subject }
    let settings = defaultSettings(for: name)
    let subject =
      if let awaited = subjects[name] { awaited } else { try create(name, with: settings) }
    if !subject.isBorn {
      lastIncarnation += 1
      (subject.incarnation, subject.settings) = (lastIncarnation, settings)
      notifyReaders(of: subject)
    }
    subject.lastUse = lastCommitTime
    return subject
  }

  func publishInitial(of subject: Subject, in cluster: Membership) {
    // Which values are still retained depends on a node's clock, and how many there were does not.
    guard subject.log.end == 0, let initial = Change(initialValueOf: subject.name, subject.settings)
    else { return }
    _ = commitAtOnce(initial, to: subject, via: cluster.scratch)
  }

  private func enact(_ motion: Motion, from node: UInt64, in cluster: Membership) throws
    -> Result<Enactment, Refusal>
  {
    if case .fragment(let bytes, let isFirst, let isLast) = motion {
      guard
        let whole = cluster.agreement.members[node]?.add(
          fragment: bytes, isFirst: isFirst, isLast: isLast)
      else { return .success(Enactment()) }
      var unpacker = Unpacker(whole)
      let motion = try unpacker.take(Motion.self)
      return Result { () throws(Refusal) in try enact(whole: motion, from: node, in: cluster) }
    }
    return Result { () throws(Refusal) in try enact(whole: motion, from: node, in: cluster) }
  }

  private func enact(whole motion: Motion, from node: UInt64, in cluster: Membership)
    throws(Refusal) -> Enactment
  {
    switch motion {
    case .beat, .fragment: break
    case .leave: dismiss(node, in: cluster)
    case .change(let change): return Enactment(receipt: try enact(change, in: cluster))
    case .reading(let name, let incarnation, let isReading):
      guard incarnation == Subject.provisional || incarnation == born(name)?.incarnation else {
        break
      }
      try note(node, isReading: isReading, name, in: cluster)
    case .expire(let name, let linger): expire(name, linger: linger)
    case .amend(let amendment):
      return Enactment(existed: try enact(amendment, from: node, in: cluster))
    case .connect(let name, let isConnected):
      try setConnected(isConnected, name, from: node, in: cluster)
    case .claim(let names): claim(names, for: node, in: cluster)
    case .adminToken(let token):
      cluster.agreement.adminToken = cluster.agreement.adminToken ?? token
    case .snapshot(let growth):
      guard cluster.agreement.growth >= growth else { throw .outdated }
      (cluster.agreement.growth, cluster.owesSnapshot) = (0, node == cluster.node)
    }
    return Enactment()
  }

  private func enact(_ change: Change, in cluster: Membership) throws(Refusal) -> Receipt {
    let fence = change.extras.fence
    if let fence, cluster.agreement.leases[fence.pipeline]?.term != fence.term { throw .outdated }
    if change.subject.isPrivate,
      fence.flatMap({ cluster.agreement.leases[$0.pipeline]?.log }) != change.subject
    {
      throw .notFound
    }
    if born(change.subject) == nil {
      guard change.extras.ending != .deleted else { throw .notFound }
      try requireFit(
        of: Submission(change, from: cluster.scratch), in: defaultSettings(for: change.subject))
    }
    for companion in change.run?.companions ?? [] {
      // The run has warned of each subject that it knew to be complete.
      guard let subject = try? subject(for: companion) else { continue }
      var part = companion.change
      part.isDivisible = true
      _ = commitAtOnce(part, to: subject, via: cluster.scratch)
    }
    let receipt = try commitAtOnce(change, to: bear(change.subject), via: cluster.scratch).get()
    if let fence, change.subject.isPrivate { didWrite(change, under: fence, in: cluster) }
    return receipt
  }

  private func advance(to time: Timestamp, in cluster: Membership) {
    let wasLull = lastCommitTime + Self.lull < time
    lastCommitTime = max(lastCommitTime, time)
    keys.removeExpired(at: lastCommitTime)
    for (node, member) in cluster.agreement.members {
      if member.isPresent, wasLull {
        cluster.agreement.members[node]?.lastSeen = lastCommitTime
      } else if member.isPresent, member.lastSeen + Member.readingTime < lastCommitTime {
        dismiss(node, in: cluster)
      } else if !member.isPresent, member.lastSeen + Member.memoryTime < lastCommitTime {
        cluster.agreement.members[node] = nil
      }
    }
  }
}

extension Member {
  fileprivate mutating func hear(motion number: UInt64, at time: Timestamp) {
    (lastMotion, lastSeen, isPresent) = (number, time, true)
  }

  /// Returns the motion once it is whole.
  fileprivate mutating func add(fragment: [UInt8], isFirst: Bool, isLast: Bool) -> [UInt8]? {
    // Its beginning is gone if the node was silent for so long that it was forgotten.
    guard isFirst || !fragments.isEmpty else { return nil }
    if isFirst { fragments = [] }
    fragments += fragment
    guard isLast else { return nil }
    defer { fragments = [] }
    return fragments
  }
}
