import Core
import JSON

/// The builtins that test a value's type, and convert between types.
enum TypeBuiltins {
  static let all: [Builtin] = [
    Builtin("type") { input, _ in .string(input.typeName) },
    Builtin("not") { input, _ in .bool(!input.isTruthy) },
    Builtin("length") { input, meter throws(Fault) in try input.length(meter) },
    Builtin("error") { (input, _) throws(Fault) in throw .raised(input) },
    Builtin("error") { (_, value, _) throws(Fault) in throw .raised(value) },

    selector("nulls") { $0.isNull },
    selector("booleans") { $0.bool != nil },
    selector("numbers") { $0.number != nil },
    selector("strings") { $0.string != nil },
    selector("arrays") { $0.array != nil },
    selector("objects") { $0.object != nil },
    selector("iterables") { $0.isContainer },
    selector("scalars") { !$0.isContainer },
    selector("values") { !$0.isNull },
    selector("finites") { $0.double?.isInfinite == false },
    selector("normals") { $0.double?.isNormal == true },

    Builtin("tostring", is: Format.text.node),
    Builtin("tojson", is: Format.json.node),
    Builtin("fromjson", decode),
    Builtin("tonumber", number),
    Builtin("toboolean") { input, _ throws(Fault) in
      if input.bool != nil { return input }
      guard let text = input.string, text.utf8.count <= 5, let bool = Bool(text) else {
        throw Fault(input, "cannot be parsed as a boolean")
      }
      return .bool(bool)
    },
  ]

  private static func selector(_ name: String, _ test: @escaping @Sendable (JSON) -> Bool)
    -> Builtin
  {
    Builtin(name, is: .select(.function { input, _ in .bool(test(input)) }))
  }

  private static func decode(_ input: JSON, _ meter: Meter) throws(Fault) -> JSON {
    let text = try meter.bytes(of: input.requireString("only strings can be parsed"))
    // A value takes several times the memory of its text.
    try meter.build(bytes: text.count * 8)
    try meter.spend(steps: text.count / 2)
    let depth = meter.limits.jsonDepth
    // The strict reader is much faster, and most text satisfies it.
    if let value = try? JSON(parsing: text[...], maxDepth: depth) { return value }
    try meter.spend(steps: 16 + 2 * text.count)
    return try LenientReader.read(text, maxDepth: depth)
  }

  private static func number(from input: JSON, _ meter: Meter) throws(Fault) -> JSON {
    if input.number != nil { return input }
    let problem = "cannot be parsed as a number"
    let text = try meter.bytes(of: input.requireString(problem))
    try meter.spend(steps: 10)
    try meter.build(bytes: text.count)
    guard let number = JSON.Number(lenient: text[...]) else { throw Fault(input, problem) }
    return .number(number)
  }
}
