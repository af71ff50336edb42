import Core
package import JSON

/// A compiled jq program.
///
/// A program is immutable, so all threads may share one. Each runs it with an `Evaluator` of its
/// own, which holds all the mutable state. Every evaluation is bounded in steps, memory and stack,
/// and every result is within the limits of a value. A program that exceeds any of them throws, and
/// never traps or hangs. It can reach nothing but its input, its variables, `now` and `random`.
package struct Program: Sendable {
  /// What a program gives when it runs directly on text.
  package enum Result {
    case nothing
    case value(JSON)
    /// Minified JSON, within a value's limits.
    case text([UInt8])
  }

  private let main: Node
  private let shortcut: Shortcut?
  private let shortcutForScalars: Shortcut?
  private let functions: [Definition]
  private let usedVariables: Set<String>
  private let requiredMembers: [(variable: String, path: [String])]

  /// False if the program calls `now` or `random`.
  package let isDeterministic: Bool

  /// Compiles `source`. `variables` names those that the caller will supply, without their `$`. A
  /// later name shadows an earlier one.
  package init(_ source: String, variables: [String]) throws(SyntaxError) {
    var parser = Parser(source, variables: variables)
    main = try parser.program()
    functions = parser.symbols.functions
    usedVariables = parser.symbols.usedVariables
    requiredMembers = parser.references.filter { !$0.isOptional && !$0.path.isEmpty }
      .map { (variables[$0.position], $0.path) }
    isDeterministic = parser.symbols.isDeterministic
    // A shortcut can give up half way, and the program then runs again. That would be visible if it
    // drew a random number or read the time.
    shortcut = isDeterministic ? Shortcut(main, functions: functions) : nil
    shortcutForScalars =
      isDeterministic ? Shortcut(main, functions: functions, forParsedInput: true) : nil
  }

  /// Whether it never has more than one result.
  package var isSingular: Bool { main.isSingular }
  /// Whether `result(forText:variables:in:)` can ever succeed.
  package var mayRunOnText: Bool { shortcut != nil }
  /// Whether `result(forScalar:variables:in:)` can succeed for this input.
  package func mayRun(onScalar input: JSON) -> Bool {
    shortcutForScalars != nil && !input.isContainer
  }
  /// Whether `result(forText:variables:in:)` can succeed with a `value` rather than with `text`.
  package var mayGiveValueForText: Bool { shortcut?.givesText == false }

  /// Whether the program reads a supplied variable.
  package func uses(variable: String) -> Bool { usedVariables.contains(variable) }

  /// The paths into a supplied variable that the program reads without a fallback, such as `?` or
  /// `//`.
  package func requiredMembers(of variable: String) -> [[String]] {
    requiredMembers.filter { $0.variable == variable }.map(\.path)
  }

  /// Returns every result. `variables` has the values in the order of the names given to `init`,
  /// and a missing one is null.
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

  /// Runs the program on minified text without parsing it, which is faster. Returns `nil` if it
  /// cannot, and the caller must then parse the text and use `first` or `all`.
  package func result(
    forText text: [UInt8], variables: [JSON], in evaluator: Evaluator
  ) throws(RuntimeError) -> Result? {
    guard let shortcut else { return nil }
    return try attempt(in: evaluator) { () throws(Fault) in
      try shortcut.result(for: text.span, variables: variables, in: evaluator)
    }
  }

  /// Writes the object that the program builds around a number, a string or the like straight as
  /// text. Returns `nil` if it cannot, and the caller must then use `first` or `all`.
  package func result(
    forScalar input: JSON, variables: [JSON], in evaluator: Evaluator
  ) throws(RuntimeError) -> Result? {
    guard let shortcutForScalars else { return nil }
    return try attempt(in: evaluator) { () throws(Fault) in
      try shortcutForScalars.result(forParsed: input, variables: variables, in: evaluator)
    }
  }

  private func attempt(
    in evaluator: Evaluator, _ shortcut: () throws(Fault) -> Result?
  ) throws(RuntimeError) -> Result? {
    evaluator.meter.reset()
    do throws(Fault) {
      return try shortcut()
    } catch {
      // A shortcut counts steps differently, so only a full evaluation may report that they ran
      // out.
      if case .exhausted = error { return nil }
      throw RuntimeError(error, meter: evaluator.meter)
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
