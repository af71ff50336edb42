import Core

/// 128 random bits. Knowing them is the right to add demand and to cancel.
package struct SubscriptionID: Hashable, Comparable, Sendable, LosslessStringConvertible {
  private let high: UInt64
  private let low: UInt64

  static func random() -> Self { Self(high: .random(in: 0 ... .max), low: .random(in: 0 ... .max)) }

  private init(high: UInt64, low: UInt64) {
    self.high = high
    self.low = low
  }

  package init?(_ text: String) {
    guard text.utf8.count == 32, text.utf8.allSatisfy({ $0.hexValue != nil }),
      let high = UInt64(text.prefix(16), radix: 16), let low = UInt64(text.suffix(16), radix: 16)
    else { return nil }
    self.init(high: high, low: low)
  }

  package var description: String {
    var text: [UInt8] = []
    text.append(number: high, radix: 16, width: 16)
    text.append(number: low, radix: 16, width: 16)
    return String(utf8: text)
  }

  package static func < (lhs: Self, rhs: Self) -> Bool { (lhs.high, lhs.low) < (rhs.high, rhs.low) }
}
