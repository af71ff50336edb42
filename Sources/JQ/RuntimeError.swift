import Core
package import JSON

/// Why an evaluation failed.
package struct RuntimeError: Error, Equatable {
  /// What `error(v)` raised, or else the message as a string. It obeys a value's limits.
  package let value: JSON

  package init(value: JSON) { self.value = value }

  package var message: String { value.string ?? "\(value) (not a string)" }
}

extension RuntimeError {
  init(_ fault: Fault, meter: Meter) {
    switch fault {
    case .raised(let raised):
      value = meter.excess(of: raised).map { "The error \($0)" } ?? raised
    case .exhausted(.steps):
      value = "The expression took more than \(meter.limits.expressionSteps) steps"
    case .exhausted(.memory):
      value = "The expression built more than \(meter.limits.expressionMemory.byteSizeDescription)"
    case .exhausted(.matchingSteps):
      value = "A regular expression needed more than \(meter.limits.expressionSteps) steps"
    case .exhausted(.matchingMemory):
      let limit = meter.limits.expressionMemory.byteSizeDescription
      value = "A regular expression needed more than \(limit) to backtrack"
    case .exhausted(.stack):
      value = "The expression recursed too deeply"
    case .exhausted(.nesting):
      value = "The expression built a value nested more than \(meter.limits.jsonDepth) deep"
    case .stop:
      value = "The expression was stopped"
    }
  }
}
