package import Core

/// What one durable reader holds of one subject, with all of its cursors together.
package struct HoldSummary: Hashable, Sendable {
  package var offset: Int
  /// Whether it needs only the newest value of a `currentValue` subject.
  package var conflates: Bool
  package var isOfPattern: Bool

  package init(offset: Int, conflates: Bool, isOfPattern: Bool) {
    self.offset = offset
    self.conflates = conflates
    self.isOfPattern = isOfPattern
  }
}

/// Lets servers that share their subjects keep values for each other's readers.
///
/// The first half tells what this table's own readers keep. The second half has the table keep the
/// same for readers elsewhere. How that gets from one server to another is up to the commit log.
package struct RemoteReaders {
  let table: SubjectTable

  // MARK: - This table's readers

  /// Where the slowest reader of a `block` subject stands.
  package func localFloor(in subject: Subject) -> Int? {
    subject.settings.whenFull.blocks ? subject.localFloor : nil
  }

  /// By reader. A name that has no subject just now can be held too.
  package func localHolds(on name: Name) -> [Name: HoldSummary] {
    let holds = table.catalog[name]?.holds ?? table.holds.orphans(of: name)
    var summaries: [Name: HoldSummary] = [:]
    for (offset, hold) in holds?.all ?? [] where !hold.isRemote {
      let other = summaries[hold.reader]
      summaries[hold.reader] = HoldSummary(
        offset: min(offset, other?.offset ?? offset),
        conflates: hold.conflates && other?.conflates != false,
        isOfPattern: hold.isOfPattern || other?.isOfPattern == true)
    }
    return summaries
  }

  /// The patterns whose new subjects a durable reader holds, and whether it conflates each.
  package func localPatterns(of reader: Name) -> [NamePattern: Bool] {
    let streams = (table.readers.durableWatches[reader] ?? []).flatMap(\.selection.streams)
    return Dictionary(
      streams.filter { $0.options.buffer == nil }.map { ($0.pattern, $0.options.allowsConflation) }
    ) { $0 && $1 }
  }

  /// For each durable writer that waits for room, the subject at which it waits.
  package var localWaits: [Name: Name] { table.holds.localWaits.mapValues(\.name) }

  // MARK: - Readers elsewhere

  package func setFloor(_ floor: Int?, in subject: Subject) {
    subject.readers.remoteFloor = floor
    table.readersDidAdvance(in: subject)
  }

  /// Replaces all remote holds on a subject.
  package func setHolds(_ summaries: [Name: HoldSummary], on subject: Subject) {
    let former = subject.holds?.all.map(\.element).filter(\.isRemote) ?? []
    guard !former.isEmpty || !summaries.isEmpty else { return }
    for (reader, summary) in summaries {
      let hold = RetentionHold(
        for: reader, conflates: summary.conflates, isOfPattern: summary.isOfPattern, isRemote: true)
      table.holds.add(hold, on: subject, at: summary.offset)
    }
    for hold in former { _ = table.holds.move(hold, to: nil) }
    table.readersDidAdvance(in: subject)
    table.admissions.reconsiderHeldBack()
  }

  /// Notes where a durable writer waits, so that a loop of waits is seen across servers.
  package func setWait(of writer: Name, at name: Name?) {
    let subject = name.flatMap { table.catalog[$0] }
    guard subject !== table.holds.remoteWaits[writer] else { return }
    table.holds.remoteWaits[writer] = subject
    table.admissions.reconsiderHeldBack()
  }

  /// Fails this table's readers before an offset, which a publisher elsewhere has waited for too long.
  package func failReaders(of subject: Subject, before offset: Int) {
    subject.readers.overflowBefore = max(subject.readers.overflowBefore, offset)
    table.notifier.notifyReaders(of: subject)
  }

  /// Sets the size against which held values are counted, if the store is smaller than `--max-disk`.
  package func setStoreSize(_ size: Int) {
    let limit = min(size, table.options.limits.disk)
    guard limit != table.holds.diskLimit else { return }
    table.holds.diskLimit = limit
    table.admissions.reconsiderHeldBack()
  }
}
