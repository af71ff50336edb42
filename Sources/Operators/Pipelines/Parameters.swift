import Core
import JSON

/// The member `params` of a definition: names, and defaults that also give their types.
struct Parameters: Sendable {
  /// Each expression is compiled with all of them in scope.
  private static let maxCount = 256
  private static let reservedNames = ["claims", "acc", "previous", "outer", "error", "key"]

  let defaults: JSON.Object
  private let limits: Limits

  init(_ node: DefinitionNode?, limits: Limits) throws(DefinitionError) {
    self.limits = limits
    // By name, so that the order in which they were written changes nothing.
    defaults = JSON.Object(
      (node?.json.object ?? [:]).map { ($0.key, $0.value) }.sorted { $0.0 < $1.0 })
    for (index, (name, member)) in (try node?.members() ?? []).enumerated() {
      guard index < Self.maxCount else {
        throw member.error("A definition may have at most \(Self.maxCount) parameters.")
      }
      try member.checkVariableName(name, besides: Self.reservedNames)
    }
  }

  /// In the order of `Arguments.variables`.
  var variableNames: [String] { defaults.keys + ["claims"] }

  var defaultArguments: Arguments { Arguments(parameters: defaults.values) }

  func arguments(from query: [(name: String, text: String)]) throws(ParameterError) -> Arguments {
    var values = JSON.Object()
    for (name, text) in query {
      values[name] = try fallback(for: name).string == nil ? parse(text, for: name) : .string(text)
    }
    return try arguments(values: values)
  }

  func arguments(values: JSON.Object) throws(ParameterError) -> Arguments {
    var resolved = defaults
    for (name, value) in values {
      let fallback = try fallback(for: name)
      guard fallback.isNull || value.typeName == fallback.typeName else {
        throw ParameterError(
          message: "The parameter \(name.quoted) must be of type \(fallback.typeName), "
            + "like its default, and not \(value.typeName).")
      }
      resolved[name] = value
    }
    return Arguments(parameters: resolved.values)
  }

  private func fallback(for name: String) throws(ParameterError) -> JSON {
    if let fallback = defaults[name] { return fallback }
    let list = defaults.isEmpty ? "none" : defaults.keys.joined(separator: ", ")
    let advice = name.suggestion(among: defaults.keys) ?? "This pipeline takes \(list)."
    throw ParameterError(message: "There is no parameter \(name.quoted). \(advice)")
  }

  private func parse(_ text: String, for name: String) throws(ParameterError) -> JSON {
    do {
      return try JSON(parsing: ArraySlice(text.utf8), maxDepth: limits.jsonDepth)
    } catch {
      throw ParameterError(message: "The parameter \(name.quoted) must be JSON. \(error.message)")
    }
  }
}

extension DefinitionNode {
  /// Requires a name that jq can write after a `$`, and that is not taken.
  func checkVariableName(_ name: String, besides taken: [String]) throws(DefinitionError) {
    let isWord = name.utf8.allSatisfy { $0.isLetter || $0.isDigit || $0 == UInt8(ascii: "_") }
    guard isWord, name.utf8.first?.isDigit == false else {
      throw error(
        "\(name.quoted) cannot name a variable. Use letters, digits and _, and no digit first.")
    }
    guard !(taken + ["ENV", "__loc__"]).contains(name) else {
      throw error("$\(name) is a built-in variable. Choose another name.")
    }
  }
}
