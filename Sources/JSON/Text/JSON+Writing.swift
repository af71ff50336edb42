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

  package func write(to text: inout [UInt8]) {
    switch self {
    case .null: text.append(ascii: "null")
    case .bool(let bool): text.append(ascii: bool ? "true" : "false")
    case .number(let number): number.write(to: &text)
    case .string(let string): text.append(jsonString: string)
    case .array(let elements):
      text.append(UInt8(ascii: "["))
      for (position, element) in elements.enumerated() {
        if position > 0 { text.append(UInt8(ascii: ",")) }
        element.write(to: &text)
      }
      text.append(UInt8(ascii: "]"))
    case .object(let object):
      text.append(UInt8(ascii: "{"))
      for (position, member) in object.members.enumerated() {
        if position > 0 { text.append(UInt8(ascii: ",")) }
        text.append(jsonString: member.key)
        text.append(UInt8(ascii: ":"))
        member.value.write(to: &text)
      }
      text.append(UInt8(ascii: "}"))
    }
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
    case .computed(let double) where (1e-3..<1e15).contains(abs(double)):
      text += double.description.utf8  // In this range Swift's layout is jq's.
    case .computed(let double):
      let finite = max(-.greatestFiniteMagnitude, min(double, .greatestFiniteMagnitude))
      DecimalDigits(finite.description.utf8).write(to: &text)
    }
  }
}

extension [UInt8] {
  /// Appends a string in quotes, with only the escapes that JSON requires.
  package mutating func append(jsonString string: String) {
    append(UInt8(ascii: "\""))
    ExactString(string).withBytes { bytes in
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
    }
    append(UInt8(ascii: "\""))
  }
}

extension UInt8 {
  var needsEscape: Bool { self < 0x20 || self == UInt8(ascii: "\"") || self == UInt8(ascii: "\\") }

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
