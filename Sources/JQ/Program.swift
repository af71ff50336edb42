import Core
package import JSON

/// A jq program, compiled once and then run by any thread.
package struct Program: Sendable {
  private let main: Node
  private let functions: [Definition]
  private let usedVariables: Set<String>

  /// False if the program calls `now` or `random`.
  package let isDeterministic: Bool

  /// The names of the variables have no `$`, and later ones shadow earlier ones.
  package init(_ source: String, variables: [String]) throws(SyntaxError) {
    var parser = Parser(source, variables: variables)
    main = try parser.program()
    functions = parser.functions
    usedVariables = parser.usedVariables
    isDeterministic = parser.isDeterministic
  }

  /// Whether it never has more than one result.
  package var isSingular: Bool { main.isSingular }

  package func uses(variable: String) -> Bool { usedVariables.contains(variable) }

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
