import JSON

/// Why evaluation unwinds.
enum Fault: Error {
  enum Budget { case steps, memory, stack, nesting, matchingSteps, matchingMemory }

  /// The only kind that jq's `try` catches.
  case raised(JSON)
  case exhausted(Budget)
  /// Ends a generator early, as `limit` does. The `runWhile` that made the label catches it.
  case stop(label: Int)

  init(_ message: String) { self = .raised(.string(message)) }

  /// Says what is wrong with a value, as in `number (1) has no keys`.
  init(_ value: JSON, _ problem: String) { self.init("\(value.summary) \(problem)") }

  init(_ left: JSON, _ right: JSON, _ problem: String) {
    self.init("\(left.summary) and \(right.summary) \(problem)")
  }

  static func notIterable(_ value: JSON) -> Fault { Fault("Cannot iterate over \(value.summary)") }

  static func notIndexable(_ value: JSON, by key: JSON) -> Fault {
    Fault("Cannot index \(value.typeName) with \(key.summary)")
  }

  /// Returns the value that was raised, and charges for making it. It rethrows any fault that `try`
  /// must not catch, such as an exhausted budget.
  func caught(_ meter: Meter) throws(Fault) -> JSON {
    guard case .raised(let value) = self else { throw self }
    try meter.spend(steps: 24)
    return value
  }
}
