import Core

/// Finds the setting `verify` that binds a name.
///
/// Other defaults are copied into a subject as it is created. This one is looked up for each publish,
/// so that it protects the subjects that were there before it too.
final class VerificationIndex {
  /// More than zero once any subject or pattern has had the setting. It is read without the lock.
  private let sightings: Gauge
  private var patterns = PatternTrie<[UInt8]>()

  init(sightings: Gauge) { self.sightings = sightings }

  var wasEverUsed: Bool { sightings.value > 0 }

  /// Notes settings that a subject is given.
  func note(_ settings: SubjectSettings) { if settings.verify != nil { sightings.add(1) } }

  func setDefaults(_ settings: SubjectSettings?, for pattern: NamePattern) {
    if let settings { note(settings) }
    patterns.update(pattern) { $0 = settings?.verify }
  }

  /// A narrower pattern that only sets something else does not lift the check of a wider one.
  func verification(for name: Name, subject: Subject?) -> [UInt8]? {
    if let subject, subject.usage.isDefined { return subject.settings.verify }
    return patterns.entries(matching: name).min { $0.pattern.isMoreSpecific(than: $1.pattern) }?
      .value
  }
}
