/// Numbers the part sets that one run has stored, and notes those that it no longer has.
///
/// A save does not visit the sets within an unchanged part, so it cannot tell by itself which are
/// gone. Instead each set holds a `Registration`, and releasing that drops the set.
final class PartRegistry {
  final class Registration {
    let number: Int
    private let registry: PartRegistry

    fileprivate init(number: Int, in registry: PartRegistry) {
      self.number = number
      self.registry = registry
    }

    deinit { registry.dropped.append(number) }
  }

  private var lastNumber = Snapshot.outlinePartSet
  private var dropped: [Int] = []

  func register() -> Registration {
    lastNumber += 1
    return Registration(number: lastNumber, in: self)
  }

  /// Returns the sets that have been dropped since the last call.
  func takeDropped() -> [Int] {
    defer { dropped = [] }
    return dropped.sorted()
  }
}
