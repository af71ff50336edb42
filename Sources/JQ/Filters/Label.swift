import JSON

/// `label $name | body`
struct Label: Filter {
  let body: Node

  var isSingular: Bool { body.isSingular }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    let label = context.meter.makeLabel()
    do {
      try body.run(input, context.binding(.label(label)), emit)
    } catch {
      guard case .raised(let value) = error, value[Break.key]?.int == label else { throw error }
    }
  }
}

/// `break $name`. In jq it is an error with a special value, which a `try` on the way can catch.
struct Break: Computation {
  static let key = "__jq"

  let distance: Int

  func compute(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    guard case .label(let label) = try context.scope(at: distance)?.binding else { return nil }
    throw .raised([Self.key: JSON(label)])
  }
}
