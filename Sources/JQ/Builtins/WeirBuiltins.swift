import Core
import JSON

/// The builtins that Weir adds to jq, or defines differently.
enum WeirBuiltins {
  static let all: [Builtin] = [
    reading("now") { $0.now() },
    reading("random") { $0.random() },
    Builtin("segment", segment),
    Builtin("tosegment", toSegment),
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

  /// Makes one segment of any text. The colon is escaped too, so different texts stay different.
  private static func toSegment(_ input: JSON, _ meter: Meter) throws(Fault) -> JSON {
    guard input.string?.isEmpty == false || input.double?.isFinite == true else {
      throw Fault(input, "cannot be made a segment, as it is not a number or a string with text")
    }
    return try meter.string(Name.segment(escaping: meter.bytes(of: meter.text(of: input))))
  }
}
