import JSON

/// An operator that takes two values and gives one.
enum Operation: String {
  case add = "+"
  case subtract = "-"
  case multiply = "*"
  case divide = "/"
  case remainder = "%"
  case equal = "=="
  case notEqual = "!="
  case less = "<"
  case lessOrEqual = "<="
  case greater = ">"
  case greaterOrEqual = ">="
  /// Used only by `//=`. A plain `//` works on all the results of its left side, and is
  /// `Alternative`.
  case otherwise = "//"

  /// Replaces the left operand with the result, which is never deeper than both operands.
  func apply(to left: inout JSON, _ right: JSON, _ meter: Meter) throws(Fault) {
    switch self {
    case .add: try Arithmetic.add(right, to: &left, meter)
    case .subtract: left = try Arithmetic.subtract(right, from: left, meter)
    case .multiply: left = try Arithmetic.multiply(left, by: right, meter)
    case .divide: left = try Arithmetic.divide(left, by: right, meter)
    case .remainder: left = try Arithmetic.remainder(of: left, dividedBy: right)
    case .equal: left = .bool(try meter.areEqual(left, right))
    case .notEqual: left = .bool(try !meter.areEqual(left, right))
    case .less: left = .bool(try Self.order(left, right, meter) == .ascending)
    case .lessOrEqual: left = .bool(try Self.order(left, right, meter) != .descending)
    case .greater: left = .bool(try Self.order(left, right, meter) == .descending)
    case .greaterOrEqual: left = .bool(try Self.order(left, right, meter) != .ascending)
    case .otherwise: if !left.isTruthy { left = right }
    }
  }

  /// To jq, NaN is less than every number, even itself.
  private static func order(_ left: JSON, _ right: JSON, _ meter: Meter) throws(Fault) -> Order {
    let order = try meter.order(left, right)
    return order == .same && left.double?.isNaN == true ? .ascending : order
  }
}
