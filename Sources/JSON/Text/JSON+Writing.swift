import Core

extension JSON: CustomStringConvertible {
  package var description: String { String(utf8: encoded) }

  /// Compact JSON text.
  package var encoded: [UInt8] {
    var text: [UInt8] = []
    text.reserveCapacity(96)
    write(to: &text)
    return text
  }

  /// Compact JSON text, with each number formatted as jq's `tojson` formats it.
  package var canonicalText: [UInt8] {
    var text: [UInt8] = []
    text.reserveCapacity(24)
    write(to: &text, isCanonical: true)
    return text
  }

  /// Appends `encoded`. It returns `structureSize`, to save the caller a second traversal.
  @discardableResult
  package func write(to text: inout [UInt8]) -> Int { write(to: &text, isCanonical: false) }

  @discardableResult
  private func write(to text: inout [UInt8], isCanonical: Bool) -> Int {
    var size = 0
    switch self {
    case .null: text.append(ascii: "null")
    case .bool(let bool): text.append(ascii: bool ? "true" : "false")
    case .number(let number) where isCanonical: number.writeCanonically(to: &text)
    case .number(let number): number.write(to: &text)
    case .string(let string): text.append(jsonString: string)
    case .array(let array):
      let elements = array.span
      text.append(UInt8(ascii: "["))
      for index in elements.indices {
        if index > 0 { text.append(UInt8(ascii: ",")) }
        size += elements[index].write(to: &text, isCanonical: isCanonical)
      }
      text.append(UInt8(ascii: "]"))
      size += Self.structureSize(ofElements: elements.count)
    case .object(let object):
      let array = object.members
      let members = array.span
      text.append(UInt8(ascii: "{"))
      for index in members.indices {
        if index > 0 { text.append(UInt8(ascii: ",")) }
        text.append(jsonString: members[index].key)
        text.append(UInt8(ascii: ":"))
        size += members[index].value.write(to: &text, isCanonical: isCanonical)
      }
      text.append(UInt8(ascii: "}"))
      size += Self.structureSize(ofMembers: members.count)
    }
    return size
  }
}

extension JSON.Number {
  /// JSON has no NaN or infinity. As in jq, they become `null` and the largest double.
  func write(to text: inout [UInt8]) {
    switch storage {
    case .integer(let int):
      if int < 0 { text.append(UInt8(ascii: "-")) }
      text.append(number: UInt64(int.magnitude))
    case .decimal(let digits, let scale):
      let (whole, fraction) = abs(digits).quotientAndRemainder(dividingBy: .powerOfTen(scale))
      if digits < 0 { text.append(UInt8(ascii: "-")) }
      text.append(number: UInt64(whole))
      text.append(UInt8(ascii: "."))
      text.append(number: UInt64(fraction), width: Int(scale))
    case .written(let written, _): text += written.utf8
    case .computed(let double) where double.isNaN: text.append(ascii: "null")
    case .computed(0): text.append(ascii: "-0")
    case .computed(let double):
      let start = text.count
      let finite = max(-.greatestFiniteMagnitude, min(double, .greatestFiniteMagnitude))
      text += finite.description.utf8
      // Swift formats a double as jq does, except for the size at which it switches to an exponent.
      guard (1e15..<1e33).contains(abs(finite)) else { return }
      let number = DecimalDigits(text[start...])
      text.removeSubrange((finite < 0 ? start + 1 : start)...)
      if number.point > number.digits.count + 15 {
        number.write(exponentMark: "e", exponentWidth: 2, to: &text)
      } else {
        number.writeWithoutExponent(to: &text)
      }
    }
  }

  /// Writes the same digits with the point and the exponent where jq's `tojson` has them, which is
  /// the "scientific string" of IEEE 754's decimal arithmetic: `1e2` is `1E+2`, `100e-2` is `1.00`.
  func writeCanonically(to text: inout [UInt8]) {
    let start = text.count
    write(to: &text)
    switch storage {
    case .integer, .computed, .decimal(_, scale: ...6): return
    case .decimal, .written: break
    }
    let number = DecimalDigits(text[start...], keepingZeros: true)
    text.removeSubrange((text[start] == UInt8(ascii: "-") ? start + 1 : start)...)
    if number.point <= number.digits.count, number.point >= -5 {
      number.writeWithoutExponent(to: &text)
    } else {
      number.write(exponentMark: "E", exponentWidth: 1, to: &text)
    }
  }
}

extension [UInt8] {
  /// Appends a string in quotes, escaping what JSON requires and, as jq does, DEL.
  package mutating func append(jsonString string: String) {
    ExactString(string).withBytes { bytes in
      guard bytes.needEscapes else {
        return append(atMost: bytes.count + 2) { text in
          text.write(ascii: "\"")
          text.write(bytes.span)
          text.write(ascii: "\"")
        }
      }
      append(UInt8(ascii: "\""))
      var rest = bytes[...]
      while let special = rest.firstIndex(where: \.needsEscape) {
        append(contentsOf: rest[..<special])
        append(UInt8(ascii: "\\"))
        if let letter = rest[special].escapeLetter {
          append(letter)
        } else {
          append(UInt8(ascii: "u"))
          append(number: UInt64(rest[special]), radix: 16, width: 4)
        }
        rest = rest[(special + 1)...]
      }
      append(contentsOf: rest)
      append(UInt8(ascii: "\""))
    }
  }
}

extension UnsafeBufferPointer<UInt8> {
  @inline(__always)
  var needEscapes: Bool {
    span.seek(from: 0) { $0.areUpTo("\u{1f}") .| $0.are("\u{7f}") .| $0.are("\"") .| $0.are("\\") }
      < count
  }
}

extension UInt8 {
  var needsEscape: Bool {
    self < 0x20 || self == 0x7f || self == UInt8(ascii: "\"") || self == UInt8(ascii: "\\")
  }

  /// What follows the backslash, for a byte that has a short escape.
  var escapeLetter: UInt8? {
    switch Unicode.Scalar(self) {
    case "\"", "\\": self
    case "\u{8}": UInt8(ascii: "b")
    case "\u{c}": UInt8(ascii: "f")
    case "\n": UInt8(ascii: "n")
    case "\r": UInt8(ascii: "r")
    case "\t": UInt8(ascii: "t")
    default: nil
    }
  }
}
