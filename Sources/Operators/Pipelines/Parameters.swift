import Core
import JSON

/// The member `params` of a definition: names, and defaults that also give their types.
///
/// A parameter whose default is `{"$claim": NAME}` is *bound* to that claim of the subscriber's token. A
/// pipeline also has the bound parameters of all that it uses, so each has one value throughout a run.
struct Parameters: Sendable {
  /// Each expression is compiled with all of them in scope.
  private static let maxCount = 256
  private static let reservedNames = ["claims", "acc", "previous", "outer", "error", "key"]

  let defaults: JSON.Object
  /// The claim of each bound parameter, inherited ones included.
  private(set) var boundClaims: [String: String] = [:]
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
      guard let claim = member["$claim"] else { continue }
      try member.checkMembers(among: ["$claim"])
      guard let text = claim.json.string, !text.isEmpty else {
        throw claim.expected("the name of a claim")
      }
      boundClaims[name] = text
    }
  }

  /// Takes on the bound parameters of a pipeline that the definition names at `node`.
  mutating func inherit(from other: Self, at node: DefinitionNode) throws(DefinitionError) {
    for (name, claim) in other.boundClaims.sorted(by: { $0.key < $1.key }) {
      guard boundClaims[name].map({ $0 == claim }) ?? (defaults[name] == nil) else {
        throw node.error(
          "This brings in the parameter \(name.quoted), from the claim \(claim.quoted), and there is "
            + "another of that name. Rename one of them.")
      }
      boundClaims[name] = claim
    }
  }

  /// In the order of `Arguments.variables`.
  var variableNames: [String] { defaults.keys + ["claims"] }

  var defaultArguments: Arguments { Arguments(parameters: defaults.values) }

  /// Reads a query. A bound parameter has no default to give its type, so it is JSON if it can be.
  func values(in query: [(name: String, text: String)]) throws(ParameterError) -> JSON.Object {
    var values = JSON.Object()
    for (name, text) in query {
      if boundClaims[name] != nil {
        values[name] = (try? parse(text, for: name)) ?? .string(text)
      } else {
        let isText = try fallback(for: name).string != nil
        values[name] = try isText ? .string(text) : parse(text, for: name)
      }
    }
    return values
  }

  /// Checks the values that a subscriber or another pipeline gives.
  func check(_ values: JSON.Object, maySetBound: Bool) throws(ParameterError) {
    for (name, value) in values {
      if let claim = boundClaims[name] {
        if maySetBound { continue }
        throw ParameterError(
          message: "The parameter \(name.quoted) comes from the claim \(claim.quoted) of the "
            + "subscriber's token. Leave it out.")
      }
      let fallback = try fallback(for: name)
      guard fallback.isNull || value.typeName == fallback.typeName else {
        throw ParameterError(
          message: "The parameter \(name.quoted) must be of type \(fallback.typeName), "
            + "like its default, and not \(value.typeName).")
      }
    }
  }

  /// - Parameters:
  ///   - values: What has passed `check`.
  ///   - boundValue: Gives the value of a bound parameter that is not among them.
  func arguments(values: JSON.Object, boundValue: (_ name: String, _ claim: String) -> JSON?)
    throws(ParameterError) -> Arguments
  {
    var bound = JSON.Object()
    for (name, claim) in boundClaims.sorted(by: { $0.key < $1.key }) {
      guard let value = values[name] ?? boundValue(name, claim), !value.isNull else {
        throw ParameterError(missingClaim: claim)
      }
      bound[name] = value
    }
    return Arguments(
      parameters: defaults.map { bound[$0.key] ?? values[$0.key] ?? $0.value }, bound: bound)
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
