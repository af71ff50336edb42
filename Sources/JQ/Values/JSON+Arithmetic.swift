import Core
import JSON

extension JSON {
  /// In place, so that adding to something large costs only what is added.
  mutating func add(_ other: JSON, _ meter: Meter) throws(Fault) {
    if let left = number, let right = other.number {
      self = .number(left + right)
      return
    }
    switch other {
    case .null: break
    case _ where isNull: self = other
    case .string(let suffix) where string != nil:
      var string = takeString()
      try meter.append(suffix, to: &string)
      self = .string(string)
    case .array(let suffix) where array != nil:
      var elements = takeArray()
      try meter.detach(&elements)
      try meter.build(elements: suffix.count)
      elements += suffix
      self = .array(elements)
    case .object(let additions) where object != nil:
      var object = takeObject()
      try meter.detach(&object)
      try meter.spend(steps: additions.count)
      for (key, value) in additions { try meter.set(key, to: value, in: &object) }
      self = .object(object)
    default: throw Fault(self, other, "cannot be added")
    }
  }

  func subtracting(_ other: JSON, _ meter: Meter) throws(Fault) -> JSON {
    switch (self, other) {
    case (.number(let left), .number(let right)): return .number(left - right)
    case (.array(let elements), .array(let unwanted)):
      try meter.build(elements: elements.count)
      return try meter.comparing { comparer in
        .array(
          elements.filter { element in
            !unwanted.contains { comparer.areEqual(element, $0) || comparer.steps < 0 }
          })
      }
    default: throw Fault(self, other, "cannot be subtracted")
    }
  }

  func multiplied(by other: JSON, _ meter: Meter) throws(Fault) -> JSON {
    switch (self, other) {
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
      for (key, value) in additions {
        if let old = merged[key], old.object != nil, value.object != nil {
          try meter.set(key, to: old.multiplied(by: value, meter), in: &merged)
        } else {
          try meter.set(key, to: value, in: &merged)
        }
      }
      return .object(merged)
    default: throw Fault(self, other, "cannot be multiplied")
    }
  }

  func divided(by other: JSON, _ meter: Meter) throws(Fault) -> JSON {
    switch (self, other) {
    case (.number(let left), .number(let right)):
      if right.double == 0 {
        throw Fault(self, other, "cannot be divided because the divisor is zero")
      }
      return JSON(left.double / right.double)
    case (.string(let string), .string(let separator)):
      return try meter.split(string, at: separator)
    default: throw Fault(self, other, "cannot be divided")
    }
  }

  func remainder(dividingBy other: JSON) throws(Fault) -> JSON {
    guard let left = number, let right = other.number else {
      throw Fault(self, other, "cannot be divided (remainder)")
    }
    guard let dividend = left.truncated, let divisor = right.truncated else { return JSON(.nan) }
    if divisor == 0 {
      throw Fault(self, other, "cannot be divided (remainder) because the divisor is zero")
    }
    return JSON(dividend.remainderReportingOverflow(dividingBy: divisor).partialValue)
  }

  func negated(_ meter: Meter) throws(Fault) -> JSON {
    guard let number else { throw Fault(self, "cannot be negated") }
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
