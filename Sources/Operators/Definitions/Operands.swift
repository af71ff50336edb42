import JSON

/// The argument of one call, matched against its entry's signature.
struct Operands {
  /// The argument, or the call if it has none.
  let node: DefinitionNode
  private(set) var given: [String: DefinitionNode] = [:]
  private var compiler: Compiler

  init(_ call: Call, for entry: Entry, compiler: Compiler) throws(DefinitionError) {
    node = call.argument ?? call.node
    self.compiler = compiler
    self.compiler.isTrying = call.name == entry.tryName
    let members = entry.signature.members
    let needsArgument = entry.signature.needsArgument
    guard let argument = call.argument else {
      guard needsArgument else { return }
      throw node.error("\"\(call.name)\" needs an argument, as in \(entry.example.call).")
    }
    if !needsArgument, argument.json.isNull || argument.json == [:] { return }
    guard let first = members.first else {
      throw node.error("\"\(call.name)\" takes no argument. Write its name alone.")
    }
    if entry.signature.isShortForm(argument.json) {
      given[first.name] = argument
    } else {
      try argument.checkMembers(among: members.map(\.name))
      for (key, member) in try argument.members() { given[key] = member }
    }
  }

  var isEmpty: Bool { given.isEmpty }

  /// Notes a part that can run, but can never do what it is written for.
  func noteFutility(_ error: DefinitionError) {
    compiler.summary.futility = compiler.summary.futility ?? error
  }

  /// Checks a member and returns its value. `variable` comes into scope within it.
  func read<Value>(
    _ member: Member<Value>, binding variable: String? = nil
  ) throws(DefinitionError) -> Value {
    guard let written = given[member.name] ?? member.default.map(DefinitionNode.init) else {
      guard let absent = member.whenAbsent else {
        throw node.error("Add the member \"\(member.name)\".")
      }
      return absent
    }
    return try member.read(written, variable.map(compiler.binding) ?? compiler)
  }
}
