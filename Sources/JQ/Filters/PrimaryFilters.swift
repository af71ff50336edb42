import JSON

/// `.`
struct Identity: Filter {
  var isSingular: Bool { true }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) { try emit(input) }
  func result(_ input: JSON, _ context: Context) -> JSON? { input }
}

/// `1`, `"text"`, `null`
struct Literal: Computation {
  let value: JSON

  func compute(_ input: JSON, _ context: Context) -> JSON? { value }
}

/// `$name`, bound by the program.
struct Variable: Computation {
  let distance: Int

  func compute(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    if case .value(let value) = try context.scope(at: distance)?.binding { value } else { nil }
  }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    guard let value = try compute(input.value, context) else { return }
    try emit(input.fromVariable(value, context.meter))
  }
}

/// `$name`, supplied by whoever runs the program.
struct SuppliedVariable: Computation {
  let position: Int

  func compute(_ input: JSON, _ context: Context) -> JSON? {
    position < context.variables.count ? context.variables[position] : .null
  }
}

extension Node {
  static let identity = Node(Identity())

  static func literal(_ value: JSON) -> Node { Node(Literal(value: value)) }

  /// The value, if this is a literal.
  var constant: JSON? { (filter as? Literal)?.value }
}
