import Core
import JSON

// Asking what a value is, and converting it.
extension Builtin {
  static let typeBuiltins: [Builtin] = [
    Builtin("type") { input, _ in .string(input.typeName) },
    Builtin("not") { input, _ in .bool(!input.isTruthy) },
    Builtin("length", length),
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

  private static func selector(_ name: String, _ test: @escaping @Sendable (JSON) -> Bool) -> Self {
    Builtin(name, is: .select(.function { input, _ in .bool(test(input)) }))
  }

  private static func length(of input: JSON, _ meter: Meter) throws(Fault) -> JSON {
    switch input {
    case .null: return 0
    case .bool: throw Fault(input, "has no length")
    case .number(let number): return number.double < 0 ? try input.negated(meter) : input
    case .string(let string):
      try meter.scan(string)
      return JSON(string.unicodeScalars.count)
    case .array(let elements): return JSON(elements.count)
    case .object(let object): return JSON(object.count)
    }
  }

  private static func decode(_ input: JSON, _ meter: Meter) throws(Fault) -> JSON {
    let text = try meter.bytes(of: input.requireString("only strings can be parsed"))
    // A value takes several times the memory of its text.
    try meter.build(bytes: text.count * 8)
    do {
      return try JSON(parsing: text[...], maxDepth: meter.limits.jsonDepth)
    } catch {
      throw Fault(input, "is not JSON: \(error.message)")
    }
  }

  private static func number(from input: JSON, _ meter: Meter) throws(Fault) -> JSON {
    if input.number != nil { return input }
    let complaint = "cannot be parsed as a number"
    var text = try meter.bytes(of: input.requireString(complaint))[...]
    try meter.build(bytes: text.count)
    let isNegative = text.pop(oneOf: "-")
    if !isNegative { _ = text.pop(oneOf: "+") }
    if text.elementsEqual("nan".utf8) { return JSON(.nan) }
    guard let number = JSON.Number(reading: &text), text.isEmpty else {
      throw Fault(input, complaint)
    }
    return .number(isNegative ? -number : number)
  }
}
