import Core
package import JSON

/// A jq program, compiled once and then run by any thread.
package struct Program: Sendable {
  package enum Result {
    case nothing
    case value(JSON)
    /// Minified JSON, within a value's limits.
    case text([UInt8])
  }

  private let main: Node
  private let shortcut: Shortcut?
  private let functions: [Definition]
  private let usedVariables: Set<String>
  private let requiredMembers: [(variable: String, path: [String])]

  /// False if the program calls `now` or `random`.
  package let isDeterministic: Bool

  /// The names of the variables have no `$`, and later ones shadow earlier ones.
  package init(_ source: String, variables: [String]) throws(SyntaxError) {
    var parser = Parser(source, variables: variables)
    main = try parser.program()
    functions = parser.symbols.functions
    usedVariables = parser.symbols.usedVariables
    requiredMembers = parser.references.filter { !$0.isOptional && !$0.path.isEmpty }
      .map { (variables[$0.position], $0.path) }
    isDeterministic = parser.symbols.isDeterministic
    // It may give up half way, and the program then runs again.
    shortcut = isDeterministic ? Shortcut(main) : nil
  }

  /// Whether it never has more than one result.
  package var isSingular: Bool { main.isSingular }
  package var mayRunOnText: Bool { shortcut != nil }

  package func uses(variable: String) -> Bool { usedVariables.contains(variable) }

  /// The paths into a variable that the program reads with no `?` after them and no `//`.
  package func requiredMembers(of variable: String) -> [[String]] {
    requiredMembers.filter { $0.variable == variable }.map(\.path)
  }

  /// Every result. The variables are in the order of their names, and a missing one is null.
  package func all(
    _ input: JSON, variables: [JSON], in evaluator: Evaluator
  ) throws(RuntimeError) -> [JSON] {
    let context = evaluator.start(variables: variables, functions: functions)
    var results: [JSON] = []
    do throws(Fault) {
      try main.each(input, context) { result throws(Fault) in
        try context.meter.build(elements: 1)
        try context.meter.check(result: result)
        results.append(result)
      }
    } catch {
      throw RuntimeError(error, meter: context.meter)
    }
    return results
  }

  /// The only result for an input that is still minified text, or `nil` if that has to be parsed.
  package func result(
    forText text: [UInt8], variables: [JSON], in evaluator: Evaluator
  ) throws(RuntimeError) -> Result? {
    guard let shortcut else { return nil }
    let context = evaluator.start(variables: variables, functions: functions)
    do throws(Fault) {
      return try shortcut.result(for: text.span, context)
    } catch {
      // The general way counts its steps differently, and is the one to say that they ran out.
      if case .exhausted = error { return nil }
      throw RuntimeError(error, meter: context.meter)
    }
  }

  /// The first result, if there is one. The program runs no further.
  package func first(
    _ input: JSON, variables: [JSON], in evaluator: Evaluator
  ) throws(RuntimeError) -> JSON? {
    let context = evaluator.start(variables: variables, functions: functions)
    do throws(Fault) {
      guard let result = try main.first(input, context) else { return nil }
      try context.meter.check(result: result)
      return result
    } catch {
      throw RuntimeError(error, meter: context.meter)
    }
  }
}
