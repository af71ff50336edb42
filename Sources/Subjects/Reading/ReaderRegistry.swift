import Core

/// What the table knows of one loop's readers of one subject. `SubjectView` is the loop's side.
final class Attachment {
  let subject: Subject
  let inbox: Inbox
  fileprivate(set) var readerCount = 0
  /// No cursor is before this offset. It is kept up to date only while the subject blocks.
  var floor = Int.max
  /// Whether the subject has changed since the loop last looked.
  var isStale = false

  fileprivate init(to subject: Subject, for inbox: Inbox) {
    self.subject = subject
    self.inbox = inbox
  }
}

/// A merged reader's interest in subjects that do not exist yet.
final class Watch: Hashable {
  /// A new subject that a watch matches, which has counted the reader in already.
  struct Match {
    let watch: Watch
    let attachment: Attachment
    let hold: Guarded<RetentionHold>?
  }

  let selection: PatternSelection
  /// Set if new subjects have to hold their values for it.
  let durableReader: Name?
  let inbox: Inbox
  /// Only the reader's own loop touches this.
  weak var reader: MergedReader?

  init(of selection: PatternSelection, for durableReader: Name?, inbox: Inbox) {
    self.selection = selection
    self.durableReader = durableReader
    self.inbox = inbox
  }

  static func == (lhs: Watch, rhs: Watch) -> Bool { lhs === rhs }
  func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

/// Who reads which subjects: the readers that are attached, and those that watch for new subjects.
final class ReaderRegistry {
  private var watches = PatternTrie<Set<Watch>>()
  /// Those of them that are of durable readers, by reader.
  private(set) var durableWatches: [Name: Set<Watch>] = [:]
  private let notifier: Notifier
  private let holds: HoldRegistry
  private let retention: RetentionEnforcer
  private let delegate: any SubjectTableDelegate

  init(
    notifier: Notifier, holds: HoldRegistry, retention: RetentionEnforcer,
    delegate: any SubjectTableDelegate
  ) {
    self.notifier = notifier
    self.holds = holds
    self.retention = retention
    self.delegate = delegate
  }

  /// Counts a reader in. From now on a `block` subject keeps what lies at and after its offset.
  func attach(to subject: Subject, at offset: Int, from inbox: Inbox) -> Attachment {
    let existing = subject.readers.attachments.first { $0.inbox === inbox }
    let attachment = existing ?? Attachment(to: subject, for: inbox)
    attachment.readerCount += 1
    attachment.floor = min(attachment.floor, offset)
    if subject.settings.whenFull.blocks {
      delegate.readersDidMove(in: subject.name, isUrgent: true)
    }
    if existing == nil {
      subject.readers.attachments.append(attachment)
      if subject.readers.attachments.count == 1 { delegate.readersDidChange(of: subject) }
    }
    return attachment
  }

  /// Counts a reader out. Returns whether it was the last of its loop.
  func detach(_ attachment: Attachment) -> Bool {
    attachment.readerCount -= 1
    guard attachment.readerCount == 0 else { return false }
    let subject = attachment.subject
    subject.readers.attachments.removeAll { $0 === attachment }
    if !subject.hasReaders { delegate.readersDidChange(of: subject) }
    return true
  }

  /// Has a subject keep its values for a durable reader. One that gives `buffer` chooses to drop
  /// values, and so gets no hold.
  func hold(
    _ subject: Subject, from offset: Int, for reader: Name?, options: ReadOptions, isOfPattern: Bool
  ) -> Guarded<RetentionHold>? {
    guard let reader, options.buffer == nil else { return nil }
    let hold = RetentionHold(
      for: reader, conflates: options.allowsConflation, isOfPattern: isOfPattern)
    holds.add(hold, on: subject, at: offset)
    retention.measureHolds(on: subject)
    delegate.readersDidMove(in: subject.name, isUrgent: true)
    return Guarded(hold)
  }

  func insert(_ watch: Watch) {
    for pattern in watch.selection.patterns {
      watches.insert(watch, at: pattern)
    }
    guard let reader = watch.durableReader else { return }
    durableWatches[reader, default: []].insert(watch)
    delegate.patternsDidChange(of: reader)
  }

  func remove(_ watch: Watch) {
    for pattern in watch.selection.patterns {
      watches.remove(watch, at: pattern)
    }
    guard let reader = watch.durableReader else { return }
    durableWatches[reader]?.remove(watch)
    if durableWatches[reader]?.isEmpty == true { durableWatches[reader] = nil }
    delegate.patternsDidChange(of: reader)
  }

  /// Counts in the readers whose patterns match a new subject, before anything is published to it.
  func attachWatches(to subject: Subject) {
    for watch in Set(watches.entries(matching: subject.name).flatMap(\.value)) {
      let hold = hold(
        subject, from: 0, for: watch.durableReader,
        options: watch.selection.options(for: subject.name), isOfPattern: true)
      let attachment = attach(to: subject, at: 0, from: watch.inbox)
      notifier.post(Watch.Match(watch: watch, attachment: attachment, hold: hold))
    }
  }
}
