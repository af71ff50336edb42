import JSON

/// A filter in a compiled program. Filters run each other only through nodes, which charge the
/// meter, run tail calls in a loop, and use a singular filter's faster methods.
final class Node: Sendable {
  let filter: any Filter
  let isSingular: Bool
  /// The distance to the binding, if this is just a function's parameter.
  let parameter: Int?

  init(_ filter: some Filter) {
    self.filter = filter
    isSingular = filter.isSingular
    parameter = (filter as? Parameter)?.distance
  }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    var node = self
    var input = input
    var context = context
    while !node.isSingular || input.isTracked {
      try context.meter.descend()
      guard let next = try node.filter.runUntilTailCall(&input, &context, emit) else { return }
      node = next
    }
    if let result = try node.first(input.value, context) { try emit(Item(result)) }
  }

  /// Replaces an item with its result, or returns false if there is none. The node is singular.
  func advance(_ item: inout Item, _ context: Context) throws(Fault) -> Bool {
    guard item.isTracked else { return try update(&item.value, context) }
    var result: Item?
    try run(item, context) { result = $0 }
    item = result ?? item
    return result != nil
  }

  /// The node and context to run if this gives at most one result here, and otherwise `nil`. For a
  /// function's parameter, that depends on the argument of the current call.
  func singular(in context: Context) throws(Fault) -> (node: Node, context: Context)? {
    if isSingular { return (self, context) }
    guard let parameter,
      case .closure(let argument, let scope) = try context.scope(at: parameter)?.binding,
      argument.isSingular
    else { return nil }
    return (argument, context.entering(scope))
  }

  /// Runs the filter, and stops it as soon as `wantsMore` returns false.
  func runWhile(
    _ input: Item, _ context: Context, while wantsMore: (Item) throws(Fault) -> Bool
  ) throws(Fault) {
    let label = context.meter.makeLabel()
    do throws(Fault) {
      try run(input, context) { item throws(Fault) in
        guard try wantsMore(item) else { throw .stop(label: label) }
      }
    } catch {
      guard case .stop(label) = error else { throw error }
    }
  }

  /// Visits each result's value, without tracking paths.
  func each(_ input: JSON, _ context: Context, _ body: (JSON) throws(Fault) -> Void) throws(Fault) {
    guard isSingular else {
      return try run(Item(input), context) { item throws(Fault) in try body(item.value) }
    }
    if let result = try first(input, context) { try body(result) }
  }

  /// Visits each result's path in the input.
  func eachPath(
    _ input: JSON, _ context: Context, _ body: ([JSON]) throws(Fault) -> Void
  ) throws(Fault) {
    try run(Item(input, origin: .path([])), context) { item throws(Fault) in
      let path = try item.path()
      try context.meter.spend(steps: 2)
      try context.meter.build(elements: 1 + path.count)
      try body(path)
    }
  }

  func paths(_ input: JSON, _ context: Context) throws(Fault) -> [[JSON]] {
    var paths: [[JSON]] = []
    try eachPath(input, context) { paths.append($0) }
    return paths
  }

  func collect(_ input: JSON, _ context: Context) throws(Fault) -> [JSON] {
    var results: [JSON] = []
    try each(input, context) { result throws(Fault) in
      try context.meter.append(result, to: &results)
    }
    return results
  }

  func first(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    guard isSingular else { return try firstOfMany(input, context) }
    try context.meter.descend()
    return try filter.result(input, context)
  }

  /// Replaces a value with its first result. If there is none it returns false, and the value must
  /// be discarded.
  func update(_ value: inout JSON, _ context: Context) throws(Fault) -> Bool {
    if isSingular {
      try context.meter.descend()
      return try filter.update(&value, context)
    }
    guard let result = try firstOfMany(value, context) else { return false }
    value = result
    return true
  }

  private func firstOfMany(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    var result: JSON?
    try runWhile(Item(input), context) {
      result = $0.value
      return false
    }
    return result
  }
}

extension [Node] {
  var areSingular: Bool { allSatisfy(\.isSingular) }

  /// Visits every choice of one result from each node. The first node changes most slowly.
  func eachCombination(
    _ input: JSON, _ context: Context, _ body: ([JSON]) throws(Fault) -> Void
  ) throws(Fault) {
    try context.meter.spend(steps: 2)
    var chosen: [JSON] = []
    func chooseRest() throws(Fault) {
      let count = chosen.count
      defer { chosen.removeLast(chosen.count - count) }
      while chosen.count < self.count, self[chosen.count].isSingular {
        guard let result = try self[chosen.count].first(input, context) else { return }
        chosen.append(result)
      }
      guard chosen.count < self.count else { return try body(chosen) }
      try self[chosen.count].each(input, context) { result throws(Fault) in
        chosen.append(result)
        try chooseRest()
        chosen.removeLast()
      }
    }
    try chooseRest()
  }
}
