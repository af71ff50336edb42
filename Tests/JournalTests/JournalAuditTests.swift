import Core
import Journal
import TestSupport
import Testing

struct JournalAuditTests {
  /// Entries from writers that have read up to five fewer than there are, and a last from one that has all.
  private func journal(of count: Int, _ random: inout SeededRandom) throws -> [[UInt8]] {
    var views = [JournalAudit(after: .start)]
    return try (0..<count).map { index in
      let lag = index == count - 1 ? 0 : random.number(in: 0...min(5, index))
      let stored = views[index - lag].mark.stamp([UInt8(index)])
      var view = views[index]
      try #require(view.read([stored]).bodies == [[UInt8(index)]])
      views.append(view)
      return stored
    }
  }

  @Test(arguments: 1...200) func nothingOfAWrongRangeIsPassedOn(seed: Int) throws {
    var random = SeededRandom(seed: seed)
    let right = try journal(of: 40, &random)
    // As a leader that was replaced has it: an entry too many, and the next ones each a place late.
    let start = random.number(in: 0...38)
    let end = random.number(in: start...38)
    var wrong = right
    wrong.replaceSubrange(
      start...end, with: [JournalMark.start.stamp([99])] + right[start..<end])

    var audit = JournalAudit(after: .start)
    audit.beginCopy(endingAt: 40)
    let first = try audit.read(wrong)
    #expect(first.finding != nil && first.finding != .disagreement && first.bodies.count <= start)
    audit.beginCopy(endingAt: 40)
    let second = try audit.read(right[first.bodies.count...])
    #expect(second.finding == nil)
    #expect(first.bodies + second.bodies == (0..<40).map { [$0] })
    #expect(audit.isLastEntry(right[39]) && !audit.isLastEntry(right[38]))
  }

  @Test func aWrongStampLooksTheSameInEachCopyAndOnlyItIsOverlooked() throws {
    let stranger = JournalMark(number: 1, digest: 1)
    let later = JournalMark(number: 3, digest: 1).stamp([3])
    let entries = [JournalMark.start.stamp([0]), stranger.stamp([1]), stranger.stamp([2]), later]
    var audit = JournalAudit(after: .start)
    let readings = try (0..<2).map { _ in
      audit.beginCopy(endingAt: 4)
      return try audit.read(entries)
    }
    #expect(readings[0] == readings[1] && readings[0].bodies.isEmpty)
    #expect(try audit.take(entries[1], at: .earliest, onTrust: true) == nil)
    #expect([audit.next()?.body, audit.next()?.body, audit.next()?.body] == [[0], [1], nil])
    #expect(readings[0].finding == .contradiction(audit.mark))
    let rest = try audit.read(entries[2...])
    #expect(rest.bodies.isEmpty && rest.finding != nil)
  }

  @Test func aStampFromTheFutureIsADisagreementAndOneFromBeforeASnapshotIsNot() throws {
    var audit = JournalAudit(after: JournalMark(number: 10, digest: 1))
    #expect(!audit.knowsLastEntry)
    #expect(try audit.read([JournalMark.start.stamp([0])]) == ([[0]], nil))
    let future = JournalMark(number: .max, digest: .max).stamp([1])
    #expect(future.count <= JournalAudit.stampSize)
    #expect(try audit.read([future]) == ([], .disagreement))
  }

  @Test func itGoesOnCheckingWhenItHasForgottenTheFirstMarks() throws {
    var audit = JournalAudit(after: .start)
    for _ in 0..<3000 { try #require(audit.read([audit.mark.stamp([0])]) == ([[0]], nil)) }
    let stranger = JournalMark(number: 2990, digest: 1)
    #expect(try audit.read([stranger.stamp([1])]) == ([], .disagreement))
  }
}

extension JournalAudit {
  fileprivate mutating func read(_ entries: some Sequence<[UInt8]>) throws -> (
    bodies: [[UInt8]], finding: Finding?
  ) {
    var bodies: [[UInt8]] = []
    for entry in entries {
      if let finding = try take(entry, at: .earliest) { return (bodies, finding) }
      while let next = next() { bodies.append(next.body) }
    }
    return (bodies, nil)
  }
}
