import Core
import JSON

/// jq's arithmetic operators, which also apply to strings, arrays and objects.
enum Arithmetic {
  /// In place, so that adding to something large costs only what is added.
  static func add(_ other: JSON, to value: inout JSON, _ meter: Meter) throws(Fault) {
    if let left = value.number, let right = other.number {
      value = .number(left + right)
      return
    }
    switch other {
    case .null: break
    case _ where value.isNull: value = other
    case .string(let suffix) where value.string != nil:
      var string = value.takeString()
      try meter.append(suffix, to: &string)
      value = .string(string)
    case .array(let suffix) where value.array != nil:
      var elements = value.takeArray()
      try meter.detach(&elements)
      try meter.build(elements: suffix.count)
      elements += suffix
      value = .array(elements)
    case .object(let additions) where value.object != nil:
      var object = value.takeObject()
      try meter.detach(&object)
      try meter.spend(steps: additions.count)
      for (key, member) in additions { try meter.set(key, to: member, in: &object) }
      value = .object(object)
    default: throw Fault(value, other, "cannot be added")
    }
  }

  static func subtract(_ other: JSON, from value: JSON, _ meter: Meter) throws(Fault) -> JSON {
    switch (value, other) {
    case (.number(let left), .number(let right)): return .number(left - right)
    case (.array(let elements), .array(let unwanted)):
      try meter.build(elements: elements.count)
      return try meter.comparing { comparer in
        .array(
          elements.filter { element in
            !unwanted.contains { comparer.areEqual(element, $0) || comparer.steps < 0 }
          })
      }
    default: throw Fault(value, other, "cannot be subtracted")
    }
  }

  static func multiply(_ value: JSON, by other: JSON, _ meter: Meter) throws(Fault) -> JSON {
    switch (value, other) {
    case (.number(let left), .number(let right)): return .number(left * right)
    case (.string(let string), .number(let times)), (.number(let times), .string(let string)):
      guard times.double >= 0, let count = times.truncated else { return .null }
      let length = string.utf8.count.saturatingMultiplied(by: count)
      guard length < Int32.max else { throw Fault("Repeat string result too long") }
      try meter.build(bytes: length)
      return .string(string.repeated(count))
    case (.object(var merged), .object(let additions)):
      try meter.detach(&merged)
      try meter.scan(keysOf: additions)
      for (key, member) in additions {
        if let old = merged[key], old.object != nil, member.object != nil {
          try meter.set(key, to: multiply(old, by: member, meter), in: &merged)
        } else {
          try meter.set(key, to: member, in: &merged)
        }
      }
      return .object(merged)
    default: throw Fault(value, other, "cannot be multiplied")
    }
  }

  static func divide(_ value: JSON, by other: JSON, _ meter: Meter) throws(Fault) -> JSON {
    switch (value, other) {
    case (.number(let left), .number(let right)):
      if right.double == 0 {
        throw Fault(value, other, "cannot be divided because the divisor is zero")
      }
      return JSON(left.double / right.double)
    case (.string(let string), .string(let separator)):
      return try meter.split(string, at: separator)
    default: throw Fault(value, other, "cannot be divided")
    }
  }

  static func remainder(of value: JSON, dividedBy other: JSON) throws(Fault) -> JSON {
    guard let left = value.number, let right = other.number else {
      throw Fault(value, other, "cannot be divided (remainder)")
    }
    guard let dividend = left.truncated, let divisor = right.truncated else { return JSON(.nan) }
    if divisor == 0 {
      throw Fault(value, other, "cannot be divided (remainder) because the divisor is zero")
    }
    return JSON(dividend.remainderReportingOverflow(dividingBy: divisor).partialValue)
  }

  static func negate(_ value: JSON, _ meter: Meter) throws(Fault) -> JSON {
    guard let number = value.number else { throw Fault(value, "cannot be negated") }
    try meter.build(bytes: number.heldBytes)
    if number.heldBytes > 0 { try meter.spend(steps: 8 + number.heldBytes / 4) }
    return .number(-number)
  }
}

extension String {
  /// By doubling, which is far faster than `init(repeating:count:)` for a short string.
  fileprivate func repeated(_ count: Int) -> String {
    guard count > 0, !isEmpty else { return "" }
    let half = repeated(count / 2)
    return half + half + (count.isMultiple(of: 2) ? "" : self)
  }
}
