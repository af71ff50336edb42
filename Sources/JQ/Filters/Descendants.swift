/// `..`: the input and everything in it, each container before its contents.
struct Descendants: Filter {
  var includesInput = true

  var isSingular: Bool { false }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    try context.meter.descend()
    if includesInput { try emit(input) }
    guard input.value.isContainer else { return }
    try input.eachChild(context.meter) { child throws(Fault) in
      try Descendants().run(child, context, emit)
    }
  }
}
