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

    /// The length of the text that this keeps outside itself.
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
