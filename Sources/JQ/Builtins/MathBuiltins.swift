import Glibc
import JSON

/// The builtins for mathematics, most of which call the C library.
enum MathBuiltins {
  static let all: [Builtin] = [
    Builtin("infinite", is: .literal(JSON(.infinity))),
    Builtin("nan", is: .literal(JSON(.nan))),
    test("isinfinite") { $0.isInfinite },
    test("isfinite") { !$0.isInfinite },
    test("isnan") { $0.isNaN },
    test("isnormal") { $0.isNormal },

    Builtin("abs") { input, meter throws(Fault) in
      try meter.order(input, 0) == .ascending ? Arithmetic.negate(input, meter) : input
    },
    rounding("floor", .down),
    rounding("ceil", .up),
    rounding("round", .toNearestOrAwayFromZero),
    rounding("trunc", .towardZero),
    rounding("rint", .toNearestOrEven),
    rounding("nearbyint", .toNearestOrEven),

    unary("fabs") { abs($0) },
    unary("sqrt") { $0.squareRoot() },
    unary("cbrt") { cbrt($0) },
    unary("exp") { exp($0) },
    unary("exp2") { exp2($0) },
    unary("exp10") { pow(10, $0) },
    unary("expm1") { expm1($0) },
    unary("log") { log($0) },
    unary("log2") { log2($0) },
    unary("log10") { log10($0) },
    unary("log1p") { log1p($0) },
    unary("logb") { logb($0) },
    unary("significand") { significand($0) },
    unary("sin") { sin($0) },
    unary("cos") { cos($0) },
    unary("tan") { tan($0) },
    unary("asin") { asin($0) },
    unary("acos") { acos($0) },
    unary("atan") { atan($0) },
    unary("sinh") { sinh($0) },
    unary("cosh") { cosh($0) },
    unary("tanh") { tanh($0) },
    unary("asinh") { asinh($0) },
    unary("acosh") { acosh($0) },
    unary("atanh") { atanh($0) },
    unary("erf") { erf($0) },
    unary("erfc") { erfc($0) },
    unary("j0") { j0($0) },
    unary("j1") { j1($0) },
    unary("y0") { y0($0) },
    unary("y1") { y1($0) },
    unary("tgamma") { tgamma($0) },
    unary("gamma") { logGamma($0).value },
    unary("lgamma") { logGamma($0).value },

    pair("lgamma_r") { logGamma($0) },
    pair("frexp") { number in
      var exponent: Int32 = 0
      return (frexp(number, &exponent), Double(exponent))
    },
    pair("modf") { number in
      var whole = 0.0
      return (modf(number, &whole), whole)
    },

    binary("pow") { pow($0, $1) },
    binary("atan2") { atan2($0, $1) },
    binary("hypot") { hypot($0, $1) },
    binary("fmod") { $0.truncatingRemainder(dividingBy: $1) },
    binary("fmin") { .minimum($0, $1) },
    binary("fmax") { .maximum($0, $1) },
    binary("fdim") { fdim($0, $1) },
    binary("drem") { $0.remainder(dividingBy: $1) },
    binary("remainder") { $0.remainder(dividingBy: $1) },
    binary("copysign") { Double(signOf: $1, magnitudeOf: $0) },
    binary("nextafter") { nextafter($0, $1) },
    binary("nexttoward") { nextafter($0, $1) },
    binary("ldexp") { scalbn($0, clamped($1)) },
    binary("scalbln") { scalbn($0, clamped($1)) },
    binary("scalb") { scalb($0, $1) },
    bessel("jn") { jn($0, $1) },
    bessel("yn") { yn($0, $1) },
    Builtin("fma", arity: 3, compile: multiplyAndAdd),
  ]

  /// Uses `lgamma_r`, because plain `lgamma` writes the sign to a global that threads would race
  /// on.
  private static func logGamma(_ number: Double) -> (value: Double, sign: Double) {
    var sign: Int32 = 0
    return (lgamma_r(number, &sign), Double(sign))
  }

  private static func clamped(_ number: Double) -> Int32 {
    Int32(clamping: JSON.Number(number).truncated ?? 0)
  }

  /// A Bessel function. It takes time in proportion to its order, and is charged accordingly.
  private static func bessel(
    _ name: String, _ body: @escaping @Sendable (Int32, Double) -> Double
  ) -> Builtin {
    Builtin(name) { _, order, number, meter throws(Fault) in
      let order = clamped(try order.requireNumber().double)
      try meter.spend(steps: 4 + Int(order.magnitude) / 4)
      return JSON(body(order, try number.requireNumber().double))
    }
  }

  private static func multiplyAndAdd(_ arguments: [Node]) -> Node {
    let slowestFirst = Array(arguments.reversed())
    return .generator(isSingular: arguments.areSingular) { input, context, emit throws(Fault) in
      try slowestFirst.eachCombination(input.value, context) { values throws(Fault) in
        let terms = try values.reversed().map { term throws(Fault) in try term.requireNumber() }
        try emit(input.computed(JSON(fma(terms[0].double, terms[1].double, terms[2].double))))
      }
    }
  }

  private static func pair(
    _ name: String, _ body: @escaping @Sendable (Double) -> (Double, Double)
  ) -> Builtin {
    Builtin(name) { input, meter throws(Fault) in
      let (first, second) = body(try input.requireNumber().double)
      return try meter.array([JSON(first), JSON(second)])
    }
  }

  private static func test(_ name: String, _ body: @escaping @Sendable (Double) -> Bool) -> Builtin
  {
    Builtin(name) { input, _ in .bool(input.double.map(body) ?? false) }
  }

  /// An integer stays exact, however large.
  private static func rounding(_ name: String, _ rule: FloatingPointRoundingRule) -> Builtin {
    Builtin(name) { input, _ throws(Fault) in
      let number = try input.requireNumber()
      return number.int.map { JSON($0) } ?? JSON(number.double.rounded(rule))
    }
  }

  private static func unary(_ name: String, _ body: @escaping @Sendable (Double) -> Double)
    -> Builtin
  {
    Builtin(name) { input, meter throws(Fault) in
      try meter.spend(steps: 2)
      return JSON(body(try input.requireNumber().double))
    }
  }

  private static func binary(
    _ name: String, _ body: @escaping @Sendable (Double, Double) -> Double
  ) -> Builtin {
    Builtin(name) { _, left, right, meter throws(Fault) in
      let left = try left.requireNumber().double
      let right = try right.requireNumber().double
      // `fmod` and its kin take time in proportion to the difference between the exponents.
      try meter.spend(steps: abs(Int(left.exponentBitPattern) - Int(right.exponentBitPattern)) / 32)
      return JSON(body(left, right))
    }
  }
}
