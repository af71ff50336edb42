import Core
import JSON

extension JSON.Number {
  /// Reads an unsigned number off the front of `text`. Beyond JSON, jq allows `007`, `1.` and `.5`.
  init?(reading text: inout ArraySlice<UInt8>, isNegative: Bool = false) {
    let point = UInt8(ascii: ".")
    let zero = UInt8(ascii: "0")
    var rest = text
    let whole = rest.popDigits()
    let fraction = rest.pop(oneOf: ".") ? rest.popDigits() : []
    if whole.isEmpty, fraction.isEmpty { return nil }

    var strict = Array(whole.drop { $0 == zero })
    if strict.isEmpty { strict = [zero] }
    if isNegative { strict.insert(UInt8(ascii: "-"), at: 0) }
    if !fraction.isEmpty { strict += [point] + fraction }
    text = rest
    if rest.pop(oneOf: "eE") {
      _ = rest.pop(oneOf: "+-")
      if !rest.popDigits().isEmpty {
        strict += text[..<rest.startIndex]
        text = rest
      }
    }
    self.init(validated: strict)
  }

  /// Reads all of `text` as `tonumber` does, which also allows a plus sign, NaN and infinity.
  init?(lenient text: ArraySlice<UInt8>) {
    var text = text
    let isNegative = text.pop(oneOf: "-")
    if !isNegative { _ = text.pop(oneOf: "+") }
    if text.first?.isLetter == true {
      switch String(utf8: text.prefix(9).map(\.lowercased)) {
      case "nan": self.init(Double.nan)
      case "inf", "infinity": self.init(isNegative ? -Double.infinity : .infinity)
      default: return nil
      }
    } else {
      self.init(reading: &text, isNegative: isNegative)
      guard text.isEmpty else { return nil }
    }
  }
}

extension ArraySlice<UInt8> {
  fileprivate mutating func popDigits() -> Self {
    let digits = prefix(while: \.isDigit)
    removeFirst(digits.count)
    return digits
  }
}
