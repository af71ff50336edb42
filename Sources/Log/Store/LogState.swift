package import Core

/// What a store keeps of one incarnation of a subject, besides its records and signals.
package struct LogState: Sendable {
  package let incarnation: UInt64
  package let name: Name
  /// The store's sequence when it was created.
  package let creationSequence: UInt64
  package var settings: SubjectSettings
  /// Whether it was given settings of its own, rather than created by first use.
  package var isDefined = false
  /// Whether it has had a write other than its `initial`.
  package var wasWritten = false
  /// When it last had a reader, or `nil` if it has one now.
  package var lastRead: Timestamp?
  /// The records before this are shed, so the store may let go of them.
  package var head = Mark()
  /// A lower bound on the time of every record that it has, or will have.
  package var oldestTime = Timestamp.earliest
  /// The store's sequence when records were last shed.
  package var lastShedAt: UInt64 = 0
  package var ending: (value: Ending, sequence: UInt64)?

  package init(incarnation: UInt64, name: Name, creationSequence: UInt64, settings: SubjectSettings)
  {
    self.incarnation = incarnation
    self.name = name
    self.creationSequence = creationSequence
    self.settings = settings
  }
}

/// What is remembered of a subject that has gone.
package struct Tombstone: Hashable, Sendable {
  /// How many are remembered.
  package static let capacity = 16_384

  package let name: Name
  /// A reader that has passed this sequence has missed nothing of the subject.
  package let sequence: UInt64
  /// The store's sequence when it went. A reader that began later never knew it.
  package let deletionSequence: UInt64

  package init(name: Name, sequence: UInt64, deletionSequence: UInt64) {
    self.name = name
    self.sequence = sequence
    self.deletionSequence = deletionSequence
  }
}
