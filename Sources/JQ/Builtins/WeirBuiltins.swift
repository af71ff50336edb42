import Core
import JSON

/// The builtins that Weir adds to jq, or defines differently.
enum WeirBuiltins {
  static let all: [Builtin] = [
    reading("now") { $0.now() },
    reading("random") { $0.random() },
    Builtin("segment", segment),
    Builtin("have_literal_numbers", is: .literal(true)),
    Builtin("have_decnum", is: .literal(true)),
    Builtin("builtins") { _, _ in names },
  ]

  private static let names = JSON.array(
    Builtin.catalogue.keys.map(\.description).filter { !$0.hasPrefix("_") }.sorted().map(
      JSON.string))

  private static func reading(
    _ name: String, _ source: @escaping @Sendable (Evaluator) -> Double
  ) -> Builtin {
    var builtin = Builtin(name, is: .computation { _, context in JSON(source(context.evaluator)) })
    builtin.isDeterministic = false
    return builtin
  }

  /// Checks that a value is exactly one segment of a name. A computed subject name can then include
  /// a client's value without letting it add segments of its own.
  private static func segment(_ input: JSON, _ meter: Meter) throws(Fault) -> JSON {
    if input.string != nil || input.double?.isFinite == true {
      let text = try meter.text(of: input)
      try meter.scan(text)
      if !text.utf8.contains(UInt8(ascii: ".")), Name(text) != nil { return .string(text) }
    }
    throw Fault(input, "is not one segment of a name")
  }
}
