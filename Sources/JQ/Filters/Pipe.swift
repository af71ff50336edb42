import JSON

/// `left | right`
struct Pipe: TailCalling {
  let left: Node
  let right: Node

  var isSingular: Bool { left.isSingular && right.isSingular }

  func runUntilTailCall(_ input: inout Item, _ context: inout Context, _ emit: Emit) throws(Fault)
    -> Node?
  {
    if let (left, inner) = try left.singular(in: context) {
      return try left.advance(&input, inner) ? right : nil
    }
    try left.run(input, context) { item throws(Fault) in try right.run(item, context, emit) }
    return nil
  }

  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    guard let middle = try left.first(input, context) else { return nil }
    return try right.first(middle, context)
  }

  func update(_ value: inout JSON, _ context: Context) throws(Fault) -> Bool {
    guard try left.update(&value, context) else { return false }
    return try right.update(&value, context)
  }
}

extension Node {
  func piped(into next: Node) -> Node {
    self === Node.identity ? next : Node(Pipe(left: self, right: next))
  }
}
