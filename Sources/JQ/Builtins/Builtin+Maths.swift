import Glibc
import JSON

extension Builtin {
  static let mathBuiltins: [Builtin] = [
    Builtin("infinite", is: .literal(JSON(.infinity))),
    Builtin("nan", is: .literal(JSON(.nan))),
    test("isinfinite") { $0.isInfinite },
    test("isfinite") { !$0.isInfinite },
    test("isnan") { $0.isNaN },
    test("isnormal") { $0.isNormal },

    Builtin("abs") { input, meter throws(Fault) in
      try meter.order(input, 0) == .ascending ? input.negated(meter) : input
    },
    rounding("floor", .down),
    rounding("ceil", .up),
    rounding("round", .toNearestOrAwayFromZero),
    rounding("trunc", .towardZero),

    unary("fabs") { abs($0) },
    unary("sqrt") { $0.squareRoot() },
    unary("cbrt") { cbrt($0) },
    unary("exp") { exp($0) },
    unary("exp2") { exp2($0) },
    unary("exp10") { pow(10, $0) },
    unary("log") { log($0) },
    unary("log2") { log2($0) },
    unary("log10") { log10($0) },
    unary("sin") { sin($0) },
    unary("cos") { cos($0) },
    unary("tan") { tan($0) },
    unary("asin") { asin($0) },
    unary("acos") { acos($0) },
    unary("atan") { atan($0) },

    binary("pow") { pow($0, $1) },
    binary("atan2") { atan2($0, $1) },
    binary("hypot") { hypot($0, $1) },
    binary("fmod") { $0.truncatingRemainder(dividingBy: $1) },
    binary("fmin") { .minimum($0, $1) },
    binary("fmax") { .maximum($0, $1) },
  ]

  private static func test(_ name: String, _ body: @escaping @Sendable (Double) -> Bool) -> Self {
    Builtin(name) { input, _ in .bool(input.double.map(body) ?? false) }
  }

  /// An integer stays exact, however large.
  private static func rounding(_ name: String, _ rule: FloatingPointRoundingRule) -> Self {
    Builtin(name) { input, _ throws(Fault) in
      let number = try input.requireNumber()
      return number.int.map { JSON($0) } ?? JSON(number.double.rounded(rule))
    }
  }

  private static func unary(_ name: String, _ body: @escaping @Sendable (Double) -> Double) -> Self
  {
    Builtin(name) { input, _ throws(Fault) in JSON(body(try input.requireNumber().double)) }
  }

  private static func binary(
    _ name: String, _ body: @escaping @Sendable (Double, Double) -> Double
  ) -> Self {
    Builtin(name) { _, left, right, _ throws(Fault) in
      try JSON(body(left.requireNumber().double, right.requireNumber().double))
    }
  }
}
