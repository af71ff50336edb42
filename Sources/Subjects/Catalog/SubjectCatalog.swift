package import Core
package import Log

/// Which subjects there are, which have gone, and what settings a new one gets.
///
/// Every lookup costs by what it finds, and not by how many subjects or defaults there are.
package final class SubjectCatalog {
  package var tombstones = TombstoneLog()
  private var byName: [Name: Subject] = [:]
  /// Those that are not private, for lists.
  private(set) var sortedSubjects = SortedSet<Subject>()
  private var index = NameIndex()
  private var defaults = PatternTrie<SubjectSettings>()
  /// The patterns that have defaults, for lists.
  private(set) var sortedPatterns = SortedSet<String>()
  /// Publishes come in runs, and comparing a name is far cheaper than hashing it.
  private var lastPublishedTo: Subject?
  /// The most subjects and defaults together.
  private let limit: Int
  private let verifications: VerificationIndex
  private let typeSightings: Gauge
  private let presenceSightings: Gauge

  init(
    limit: Int, verifySightings: Gauge, typeSightings: Gauge = Gauge(),
    presenceSightings: Gauge = Gauge()
  ) {
    self.limit = limit
    self.typeSightings = typeSightings
    self.presenceSightings = presenceSightings
    verifications = VerificationIndex(sightings: verifySightings)
  }

  package var subjects: some Collection<Subject> { byName.values }

  package subscript(name: Name) -> Subject? { byName[name] }

  /// The subject, unless it is only provisional.
  package func established(_ name: Name) -> Subject? {
    byName[name].flatMap { $0.isProvisional ? nil : $0 }
  }

  /// Like the subscript, and faster if the last publish went to the same subject.
  func subject(publishedTo name: Name) -> Subject? {
    if let last = lastPublishedTo, last.name == name { return last }
    lastPublishedTo = byName[name]
    return lastPublishedTo
  }

  /// In no order.
  func subjects(matching pattern: NamePattern) -> [Subject] { index.subjects(matching: pattern) }

  private func noteSightings(in settings: SubjectSettings) {
    if settings.type != nil { typeSightings.add(1) }
    if settings.hasPresence { presenceSightings.add(1) }
  }

  func insert(_ subject: Subject) {
    noteSightings(in: subject.settings)
    byName[subject.name] = subject
    index.insert(subject)
    verifications.note(subject.settings)
    if !subject.name.isPrivate { sortedSubjects.insert(subject) }
  }

  func remove(_ subject: Subject) {
    byName[subject.name] = nil
    index.remove(subject)
    sortedSubjects.remove(subject.sortKey)
    lastPublishedTo = nil
  }

  /// In no order.
  package var allDefaults: [(pattern: NamePattern, value: SubjectSettings)] { defaults.entries }

  func defaults(for pattern: NamePattern) -> SubjectSettings? { defaults[pattern] }

  /// The defaults of the most specific pattern that matches, less `verify`, which is never copied.
  package func defaultSettings(for name: Name) -> SubjectSettings {
    let match = defaults.entries(matching: name).min { $0.pattern.isMoreSpecific(than: $1.pattern) }
    var settings = match?.value ?? SubjectSettings()
    settings.verify = nil
    return settings
  }

  /// Notes that a subject has been given other settings.
  func didDefine(_ subject: Subject) {
    verifications.note(subject.settings)
    noteSightings(in: subject.settings)
  }

  /// The setting `verify` that binds a name, whether or not it has a subject.
  func verification(for name: Name) -> [UInt8]? {
    verifications.wasEverUsed ? verifications.verification(for: name, subject: byName[name]) : nil
  }

  package func requireSignature(of change: Change) throws(Refusal) {
    if change.isUnsigned, verification(for: change.subject) != nil { throw .needsSignature }
  }

  /// Sets a pattern's defaults, or removes them. Returns whether it had any.
  @discardableResult
  package func setDefaults(_ settings: SubjectSettings?, for pattern: NamePattern) -> Bool {
    settings.map(noteSightings)
    var existed = false
    defaults.update(pattern) { value in
      existed = value != nil
      value = settings
    }
    verifications.setDefaults(settings, for: pattern)
    if settings == nil {
      sortedPatterns.remove(pattern.description)
    } else {
      sortedPatterns.insert(pattern.description)
    }
    return existed
  }

  package func requireRoom(for count: Int) throws(Refusal) {
    guard byName.count + defaults.count + count <= limit else { throw .tooManySubjects }
  }

  /// Requires room for those of these subjects and defaults that are new.
  package func requireRoom(toDefine patterns: [NamePattern]) throws(Refusal) {
    let new = patterns.count { pattern in
      pattern.name.map { byName[$0] == nil } ?? (defaults[pattern] == nil)
    }
    if new > 0 { try requireRoom(for: new) }
  }

  /// The digest of the settings of a subject, or of the defaults of a pattern, if there are any.
  func digest(of pattern: NamePattern) -> UInt64? {
    guard let name = pattern.name else { return defaults[pattern]?.digest }
    return established(name)?.shownSettings.digest
  }

  package func require(_ condition: DefinitionCondition?, of pattern: NamePattern) throws(Refusal) {
    if condition?.holds(for: digest(of: pattern)) == false { throw .conditionFailed }
  }
}

extension Subject: SortedSetElement {
  package var sortKey: String { name.description }
}
