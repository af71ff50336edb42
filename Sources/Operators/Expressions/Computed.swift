import JSON
import Signals
import Streams

/// An argument that is either written out, or computed by `$jq` at each subscription.
enum Computed<Value: Sendable>: Sendable {
  typealias Check = @Sendable (DefinitionNode) throws(DefinitionError) -> Value

  case constant(Value)
  case computed(@Sendable (Scope) throws(StreamError) -> Value)

  /// Reads `{"$jq": …}`, whose result `check` then reads, or anything else that `check` accepts.
  init(_ node: DefinitionNode, compiler: Compiler, check: @escaping Check) throws(DefinitionError) {
    guard let source = node.only("$jq") else {
      self = .constant(try check(node))
      return
    }
    let expression = try Expression(source, compiler: compiler)
    self = .computed { scope throws(StreamError) in
      let result = try expression.argument(in: scope)
      do throws(DefinitionError) {
        return try check(DefinitionNode(result))
      } catch {
        throw expression.error(error.message)
      }
    }
  }

  /// Many arguments as one, which is a constant if they all are.
  init<Element>(all parts: [Computed<Element>]) where Value == [Element] {
    let constants = parts.compactMap(\.constant)
    guard constants.count < parts.count else {
      self = .constant(constants)
      return
    }
    self = .computed { scope throws(StreamError) in
      scope.meter.spend(steps: parts.count)
      return try parts.map { part throws(StreamError) in try part.value(in: scope) }
    }
  }

  var constant: Value? { if case .constant(let value) = self { value } else { nil } }

  func value(in scope: Scope) throws(StreamError) -> Value {
    switch self {
    case .constant(let value): value
    case .computed(let compute): try compute(scope)
    }
  }

  func map<Other>(_ transform: @escaping @Sendable (Value) -> Other) -> Computed<Other> {
    if let constant { return .constant(transform(constant)) }
    return .computed { scope throws(StreamError) in transform(try value(in: scope)) }
  }
}

extension DefinitionNode {
  /// The member, if this is an object with no other.
  func only(_ key: String) -> DefinitionNode? { json.object?.count == 1 ? self[key] : nil }
}
