import Core
import JSON
import Signals
import Streams

/// Reads a value in which `{"$jq": …}` and `{"$literal": …}` may stand for any part.
enum Template {
  /// The value must be within a value's limits: now if it is constant, and else when computed.
  static func payload(
    _ node: DefinitionNode, compiler: Compiler
  ) throws(DefinitionError) -> Computed<Payload> {
    let template = try read(node, compiler: compiler)
    let place = node.place
    let limits = compiler.limits
    if let constant = template.constant {
      guard let payload = Payload(constant, within: limits) else {
        throw node.error(limits.refusal(of: "This"))
      }
      return .constant(payload)
    }
    return .computed { scope throws(StreamError) in
      guard let payload = Payload(try template.value(in: scope), within: limits) else {
        throw .expression(limits.refusal(of: "The result"), at: place)
      }
      scope.meter.spend(bytes: payload.size)
      return payload
    }
  }

  /// An array of values, each within a value's limits, or `{"$jq": …}` for the whole array.
  static func payloads(
    _ node: DefinitionNode, compiler: Compiler
  ) throws(DefinitionError) -> Computed<[Payload]> {
    if node.json.array != nil {
      return Computed(all: try Kind.array(of: .value).read(node, compiler))
    }
    let limits = compiler.limits
    let check: Computed<[Payload]>.Check = { array throws(DefinitionError) in
      try array.elements().map { element throws(DefinitionError) in
        guard let payload = Payload(element.json, within: limits) else {
          throw element.error(limits.refusal(of: "This"))
        }
        return payload
      }
    }
    if let literal = node.only("$literal") { return .constant(try check(literal)) }
    return try Computed(node, compiler: compiler, check: check)
  }

  /// Recurses no deeper than the definition's JSON, which `Pipeline` has checked.
  private static func read(
    _ node: DefinitionNode, compiler: Compiler
  ) throws(DefinitionError) -> Computed<JSON> {
    if let literal = node.only("$literal") { return .constant(literal.json) }
    if node.only("$jq") != nil { return try Computed(node, compiler: compiler) { $0.json } }
    var parts: [Computed<JSON>] = []
    switch node.json {
    case .array:
      for element in try node.elements() { parts.append(try read(element, compiler: compiler)) }
      return Computed(all: parts).map { .array($0) }
    case .object(let object):
      for member in try node.members() { parts.append(try read(member.node, compiler: compiler)) }
      let keys = object.keys
      return Computed(all: parts).map { .object(JSON.Object(zip(keys, $0))) }
    case .null, .bool, .number, .string:
      return .constant(node.json)
    }
  }
}
