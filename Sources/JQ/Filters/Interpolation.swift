import JSON

/// `"text \(expression) text"`. Every part gives strings, and the first changes fastest.
struct Interpolation: Filter {
  private let reversedParts: [Node]

  init(parts: [Node]) { reversedParts = parts.reversed() }

  var isSingular: Bool { reversedParts.areSingular }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    try reversedParts.eachCombination(input.value, context) { pieces throws(Fault) in
      try context.meter.spend(steps: pieces.count)
      try context.meter.build(bytes: pieces.reduce(0) { $0 + ($1.string?.utf8.count ?? 0) })
      try emit(
        input.computed(.string(pieces.reversed().reduce(into: "") { $0 += $1.string ?? "" })))
    }
  }
}
