import Core

extension JSON {
  /// A number that keeps the digits it was written with until something is computed from it.
  package struct Number: Sendable {
    enum Storage {
      case integer(Int)
      /// `digits / 10^scale`, both exact as doubles. Most measurements fit, with no allocation.
      case decimal(digits: Int, scale: UInt8)
      /// Any other number as it was written, and the double nearest to it.
      indirect case written(String, Double)
      case computed(Double)
    }

    let storage: Storage

    init(storage: Storage) { self.storage = storage }

    package init(_ int: Int) { storage = .integer(int) }

    package init(_ double: Double) {
      let isNegativeZero = double == 0 && double.sign == .minus
      if abs(double) <= 0x1p53, !isNegativeZero, let int = Int(exactly: double) {
        storage = .integer(int)
      } else {
        storage = .computed(double)
      }
    }

    /// Keeps `text`, which must be a number in JSON's grammar.
    package init(validated text: some Collection<UInt8>) {
      var number = PlainNumber()
      if text.allSatisfy({ number.take($0) }), let plain = number.storage {
        storage = plain
      } else {
        let string = String(utf8: text)
        storage = .written(string, Double(string) ?? .nan)
      }
    }

    package var double: Double {
      switch storage {
      case .integer(let int): Double(int)
      case .decimal(let digits, let scale): Double(digits) / Double(Int.powerOfTen(scale))
      case .written(_, let double), .computed(let double): double
      }
    }

    /// The number, if it is whole and fits.
    package var int: Int? {
      if case .integer(let int) = storage { return int }
      return abs(double) < 0x1p63 ? Int(exactly: double) : nil
    }

    /// The length of the text that it keeps on the heap, which is 0 for most numbers.
    package var heldBytes: Int {
      if case .written(let text, _) = storage { text.utf8.count } else { 0 }
    }
  }
}

extension Int {
  /// The exponent is at most 18.
  static func powerOfTen(_ exponent: UInt8) -> Int {
    var power = 1
    for _ in 0..<exponent { power &*= 10 }
    return power
  }
}

extension JSON.Number {
  package static func + (left: Self, right: Self) -> Self {
    exact(left, right) { $0.addingReportingOverflow($1) } ?? Self(left.double + right.double)
  }

  package static func - (left: Self, right: Self) -> Self {
    exact(left, right) { $0.subtractingReportingOverflow($1) } ?? Self(left.double - right.double)
  }

  package static func * (left: Self, right: Self) -> Self {
    exact(left, right) { $0.multipliedReportingOverflow(by: $1) }
      ?? Self(left.double * right.double)
  }

  /// Changes the sign and keeps the digits.
  package static prefix func - (number: Self) -> Self {
    if case .computed(let double) = number.storage { return Self(-double) }
    if case .integer(let int) = number.storage, int != .min { return Self(-int) }
    let text = JSON.number(number).encoded
    let minus = UInt8(ascii: "-")
    return Self(validated: text.first == minus ? Array(text.dropFirst()) : [minus] + text)
  }

  /// Rounded toward zero and clamped to what fits. NaN has no such value.
  package var truncated: Int? {
    if let int { return int }
    if double.isNaN { return nil }
    return Int(exactly: double.rounded(.towardZero)) ?? (double < 0 ? .min : .max)
  }

  private static func exact(
    _ left: Self, _ right: Self, _ operation: (Int, Int) -> (partialValue: Int, overflow: Bool)
  ) -> Self? {
    guard case .integer(let left) = left.storage, case .integer(let right) = right.storage else {
      return nil
    }
    let (result, overflow) = operation(left, right)
    return overflow ? nil : Self(result)
  }
}

extension JSON.Number: Hashable {
  package static func == (left: Self, right: Self) -> Bool { left.order(against: right) == .same }

  package func hash(into hasher: inout Hasher) { hasher.combine(double.isNaN ? 0 : double) }

  /// NaN sorts before every other number. Digits decide where a double cannot tell two apart.
  package func order(against other: Self) -> Order {
    if case .integer(let left) = storage, case .integer(let right) = other.storage {
      return Order(left, right)
    }
    if case .decimal(let left, let scale) = storage, case .decimal(let right, scale) = other.storage
    {
      return Order(left, right)
    }
    let left = double
    let right = other.double
    if left.isNaN || right.isNaN { return Order(left.isNaN ? 0 : 1, right.isNaN ? 0 : 1) }
    guard left == right, heldBytes + other.heldBytes > 0 else { return Order(left, right) }
    if case .computed = storage { return .same }
    if case .computed = other.storage { return .same }
    return DecimalDigits(JSON.number(self).encoded)
      .order(against: DecimalDigits(JSON.number(other).encoded))
  }
}
