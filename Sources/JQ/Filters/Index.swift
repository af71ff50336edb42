import JSON

/// `.name` or `.[0]`: an index that is known when compiling.
struct Field: Filter {
  let key: JSON
  /// The key, if it is a name too short to charge for.
  let name: String?

  init(key: JSON) {
    self.key = key
    name = key.string.flatMap { $0.utf8.count < Comparer.bytesPerStep ? $0 : nil }
  }

  var isSingular: Bool { true }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    try emit(input.child(at: key, context.meter))
  }

  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    if let name, case .object(let object) = input { return object[name] ?? .null }
    return try input.indexed(by: key, context.meter)
  }
}

/// `target[key]`, where the key is computed from the same input as the target.
struct Index: Filter {
  let target: Node
  let key: Node
  /// `target[key]?` ignores an error of the indexing, but not one of the target or the key.
  let isOptional: Bool

  var isSingular: Bool { target.isSingular && key.isSingular }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    try key.each(input.value, context) { key throws(Fault) in
      try target.run(input, context) { target throws(Fault) in
        let child = try ignoringErrorIfOptional(context.meter) { () throws(Fault) in
          try target.child(at: key, context.meter)
        }
        if let child { try emit(child) }
      }
    }
  }

  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    guard let key = try key.first(input, context), let target = try target.first(input, context)
    else { return nil }
    return try ignoringErrorIfOptional(context.meter) { () throws(Fault) in
      try target.indexed(by: key, context.meter)
    }
  }

  private func ignoringErrorIfOptional<Child>(
    _ meter: Meter, _ lookUp: () throws(Fault) -> Child
  ) throws(Fault) -> Child? {
    do {
      return try lookUp()
    } catch {
      guard isOptional else { throw error }
      _ = try error.caught(meter)
      return nil
    }
  }
}

/// `.[]`, or `.[]?`
struct Iterate: Filter {
  var isOptional = false

  var isSingular: Bool { false }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    if isOptional, !input.value.isContainer { return }
    try input.eachChild(context.meter, emit)
  }
}

extension Node {
  /// `.[]`
  static let elements = Node(Iterate())
}
