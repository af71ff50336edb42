/// `a, b, c`. With no branches it is `empty`.
struct Comma: Filter {
  let branches: [Node]

  var isSingular: Bool { branches.isEmpty }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    for branch in branches { try branch.run(input, context, emit) }
  }
}
