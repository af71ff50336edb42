/// `a, b, c`. With no branches it is `empty`.
struct Comma: TailCalling {
  let branches: [Node]

  var isSingular: Bool { branches.isEmpty }

  func runUntilTailCall(_ input: inout Item, _ context: inout Context, _ emit: Emit) throws(Fault)
    -> Node?
  {
    for branch in branches.dropLast() { try branch.run(input, context, emit) }
    return branches.last
  }
}
