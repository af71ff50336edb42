import Core
import Log

/// Every subject, by name. It is plain single-threaded logic, and the hub locks around it.
///
/// This file creates and removes subjects. Its extensions admit, commit, save, shed and attach
/// readers.
final class SubjectTable {
  /// A cluster's epoch is known only once its journal is open.
  var history: StoreHistory
  let cluster: Membership?
  let isPersistent: Bool
  let clock: any Clock
  var steadyClock: SteadyClock
  let limits: Limits
  let linger: Interval
  let transient: TransientNames

  private(set) var subjects: [Name: Subject] = [:]
  /// Publishes come in runs, and comparing a name is far cheaper than hashing it.
  var lastPublishedTo: Subject?
  /// Most specific first.
  var defaults: [(pattern: NamePattern, settings: SubjectSettings)] = []
  var lastIncarnation: UInt64 = 0

  /// The sequence of the last value or ending committed.
  var sequence: UInt64 = 0
  /// No later sequence has been stored. Those of values that are not durable may be.
  var storedSequence: UInt64 = 0
  /// The time of the last commit.
  var lastCommitTime = Timestamp.earliest
  /// Admitted, and waiting for the store to be free.
  var admitted: [Admission] = []
  /// With the store now.
  var committing: [Admission] = []
  var isCommitting = false
  var gathering: Gathering
  var keys = IdempotencyKeys()

  /// Those that wait for the next commit, and those that are with the store now.
  var errands = Errands()
  var carried = Errands()
  var lookups: [Lookup] = []
  var staleRows: [Subject] = []
  var nextUpkeep = Instant(nanoseconds: 0)
  /// The loop that commits errands when no publish does.
  var keeper: Inbox?
  /// Why a commit failed, and how much it tried to write, until the store has shown that it works.
  var failure: (error: StoreError, size: Int)?
  var commitBegan = Instant(nanoseconds: 0)
  var metrics = SubjectMetrics()
  /// Subjects whose `initial` was in a commit that failed.
  var owedInitials: Set<Name> = []
  var isRestoring = false
  var diskState = DiskState.calm

  var watches = WatchIndex()
  var tombstones = TombstoneLog()
  var holds: HoldRegistry
  /// Submissions whose companions go to a subject that is about to end, or may be.
  var awaitingEndings: [Submission] = []
  /// Set at shutdown, once there is no time left to store what clients send.
  var refusesClients = false
  /// When each subject next needs a look for expiry, age or a stalled reader.
  var checks = Heap<Timestamp, Subject>()
  /// What all logs take in memory.
  var memory = 0
  /// What they may take, beside the runs.
  var memoryLimit: Int
  /// Above the limit while the logs hold too much that may not be shed.
  var memoryThreshold: Int

  /// The loops to wake once the lock is released.
  var signalled: [Inbox] = []

  init(
    store: any Store, clock: any Clock, limits: Limits, linger: Interval, transient: TransientNames,
    isClustered: Bool
  ) {
    history = StoreHistory(epochs: store.epochs)
    steadyClock = SteadyClock(clock, followsSystem: isClustered)
    self.isPersistent = store.isPersistent
    self.gathering = Gathering(patience: store.groupCommitDelay)
    self.clock = clock
    self.limits = limits
    self.linger = linger
    self.transient = transient
    holds = HoldRegistry(limits: limits)
    cluster = isClustered ? Membership() : nil
    failure = isClustered ? (StoreError("this node has yet to catch up with NATS"), 0) : nil
    (memoryLimit, memoryThreshold) = (limits.memory, limits.memory)
  }

  /// The time by which records, keys and subjects age.
  var now: Timestamp { steadyClock.now }

  func defaultSettings(for name: Name) -> SubjectSettings {
    defaults.first { $0.pattern.matches(name) }?.settings ?? SubjectSettings()
  }

  func requireRoom(forSubjects count: Int) throws(Refusal) {
    guard subjects.count + defaults.count + count <= limits.subjects || cluster?.isEnacting == true
    else { throw .tooManySubjects }
  }

  func hasRoom(toDefine patterns: [NamePattern]) -> Bool {
    let known = Set(defaults.map(\.pattern))
    let new = patterns.count { pattern in
      pattern.name.map { subjects[$0] == nil } ?? !known.contains(pattern)
    }
    return new == 0 || (try? requireRoom(forSubjects: new)) != nil
  }

  /// Creates a subject that only the holder of its name can reach. It stays until it is deleted.
  ///
  /// The durable readers of a log that it replaces hold it from its start.
  func createPrivate(_ settings: SubjectSettings, replacing old: Name? = nil) -> Name {
    let name = Name(
      privateNumber: cluster.flatMap { $0.isEnacting ? nil : $0.lastLocalIncarnation }
        ?? lastIncarnation)
    _ = try? define(name, as: settings)  // No limit applies to it.
    if let old = old.flatMap({ subjects[$0] }), let heir = subjects[name] {
      holds.passHolds(of: old, to: heir)
    }
    return name
  }

  func create(_ name: Name, with settings: SubjectSettings) throws(Refusal) -> Subject {
    if !name.isPrivate { try requireRoom(forSubjects: 1) }
    let subject = begin(name, with: settings)
    save(subject, urgently: true)
    for watch in watches.matching(name) {
      let hold = hold(
        subject, from: 0, for: watch.durableReader, options: watch.selection.options(for: name),
        isOfPattern: true)
      watch.inbox.matches.append((watch, attachReader(to: subject, at: 0, from: watch.inbox), hold))
      signal(watch.inbox)
    }
    return subject
  }

  func begin(_ name: Name, with settings: SubjectSettings) -> Subject {
    let subject = Subject(
      name: name, incarnation: nextIncarnation(for: name), creationSequence: sequence,
      settings: allowed(settings, for: name),
      now: now)
    insert(subject)
    return subject
  }

  /// A cluster's count goes up only with the journal.
  private func nextIncarnation(for name: Name) -> UInt64 {
    guard let cluster, !cluster.isEnacting else {
      lastIncarnation += 1
      return lastIncarnation
    }
    guard name.isPrivate else { return Subject.provisional }
    cluster.lastLocalIncarnation += 1
    return cluster.lastLocalIncarnation
  }

  private func allowed(_ wanted: SubjectSettings, for name: Name) -> SubjectSettings {
    var settings = wanted
    if transient.contains(name) { settings.isDurable = false }
    return settings
  }

  func insert(_ subject: Subject) {
    subjects[subject.name] = subject
    holds.subjectDidBegin(subject)
    scheduleCheck(of: subject)
  }

  /// Frees the name. Readers keep the subject until they have been told.
  func remove(_ subject: Subject) {
    subjects[subject.name] = nil
    lastPublishedTo = nil
    checks.remove(subject)
    subject.isDeleted = true
    holds.subjectDidEnd(subject)
    // The store lets go of its records at once.
    shed(subject, before: subject.views.isEmpty ? subject.log.end : subject.log.residentStart)
    if !subject.views.isEmpty { checks.set(subject, key: now + linger) }
  }

  /// Takes an incarnation out of the store, when no write does.
  func forget(incarnation: UInt64, leaving tombstone: Tombstone?) {
    if let tombstone { tombstones.add(tombstone) }
    edit { edits in
      edits.removedLogs.append(incarnation)
      if let tombstone { edits.tombstones.append(tombstone) }
    }
  }

  /// Returns whether the subject is new.
  func define(_ name: Name, as settings: SubjectSettings) throws(Refusal) -> Bool {
    let existing = subjects[name]
    let subject = if let existing { existing } else { try create(name, with: settings) }
    subject.settings = allowed(settings, for: name)
    subject.isDefined = true
    save(subject, urgently: true)
    applyRetention(to: subject)
    notifyReaders(of: subject)
    reconsiderParked(of: subject)
    reconsiderCongested()
    return existing == nil
  }

  /// Sets a pattern's defaults, or removes them. Returns whether it had any.
  func setDefaults(_ settings: SubjectSettings?, for pattern: NamePattern) throws(Refusal) -> Bool {
    let old = defaults.firstIndex { $0.pattern == pattern }
    if let old { defaults.remove(at: old) }
    if old == nil, settings != nil { try requireRoom(forSubjects: 1) }
    edit { $0.defaults.updateValue(settings, forKey: pattern) }
    guard let settings else { return old != nil }
    let place = defaults.firstIndex { pattern.isMoreSpecific(than: $0.pattern) }
    defaults.insert((pattern, settings), at: place ?? defaults.endIndex)
    return old != nil
  }

  func notifyReaders(of subject: Subject) {
    for index in subject.views.indices where !subject.views[index].isStale {
      let view = subject.views[index]
      view.isStale = true
      view.inbox.staleViews.append(view)
      signal(view.inbox)
    }
  }

  func signal(_ inbox: Inbox) {
    guard !inbox.isSignalled else { return }
    inbox.isSignalled = true
    signalled.append(inbox)
  }
}
