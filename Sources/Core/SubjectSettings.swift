/// The settings of a subject, as a `PUT` defines them.
package struct SubjectSettings: Hashable, Sendable {
  /// Decides what a new subscriber gets of the values that were published before it came.
  package enum Kind: Hashable, Sendable {
    case passthrough
    /// `initial` is minified JSON.
    case currentValue(initial: [UInt8]?)
    case replay(count: Int)
    case future

    package var isCurrentValue: Bool { if case .currentValue = self { true } else { false } }
    package var isFuture: Bool { if case .future = self { true } else { false } }

    /// Whether its newest value describes how things are, rather than something that happened.
    package var isState: Bool { isCurrentValue || isFuture }

    /// How many of the last values a new subscriber gets.
    package func valuesHandedOut(afterCompletion: Bool) -> Int {
      switch self {
      case .passthrough: 0
      case .currentValue: afterCompletion ? 0 : 1
      case .replay(let count): count
      case .future: 1
      }
    }
  }

  package var kind = Kind.passthrough
  package var retention = Retention()
  package var whenFull = LogSettings.WhenFull.dropOldest
  /// Whether its values are written to the store.
  package var isDurable = true
  /// Whether its subscribers may see who else is subscribed.
  package var hasPresence = false
  /// How long a subject that was created by first use outlives its last use.
  package var expire: Interval? = .hours(24)

  /// The type that its values must have, as minified JSON.
  package var type: [UInt8]?
  /// How the signature of a publish is checked, as minified JSON. It names secrets, and holds none.
  package var verify: [UInt8]?

  package init() {}
}
