extension Int {
  /// Reads decimal digits and nothing else: no sign and no space. Saturates at `Int.max`.
  @inlinable package init?(digits: some Collection<UInt8>) {
    guard !digits.isEmpty else { return nil }
    var value = 0
    for byte in digits {
      guard byte.isDigit else { return nil }
      value = value.saturatingMultiplied(by: 10).saturatingAdding(Int(byte - UInt8(ascii: "0")))
    }
    self = value
  }

  /// Reads a decimal number followed by one of the units, such as `1.5s`, and scales it.
  init?(quantity text: String, units: [(name: String, size: Int)]) {
    let number = text.utf8.prefix { $0.isDigit || $0 == UInt8(ascii: ".") }
    let suffix = text.utf8.dropFirst(number.count)
    let parts = number.split(separator: UInt8(ascii: "."), omittingEmptySubsequences: false)
    guard let unit = units.first(where: { $0.name.utf8.elementsEqual(suffix) }),
      parts.count <= 2, let whole = Int(digits: parts[0])
    else { return nil }
    self = whole.saturatingMultiplied(by: unit.size)
    guard parts.count == 2 else { return }
    guard !parts[1].isEmpty, let fraction = Double("0." + String(utf8: parts[1])) else {
      return nil
    }
    self = saturatingAdding(Int((fraction * Double(unit.size)).rounded()))
  }

  /// Reads a number of bytes: `4096`, `64KiB`, `1.5MiB`, `1GiB`, or the decimal `kB`, `MB`, `GB`.
  package init?(byteSize text: String) {
    let units = [
      ("", 1), ("B", 1), ("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30), ("kB", 1000),
      ("KB", 1000), ("MB", 1_000_000), ("GB", 1_000_000_000),
    ]
    self.init(quantity: text, units: units)
  }

  /// This many bytes, for people: `1MiB`, or `1500 bytes`.
  package var byteSizeDescription: String {
    let units = [("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)]
    guard let (name, size) = units.first(where: { self >= $1 && isMultiple(of: $1) }) else {
      return "\(self) bytes"
    }
    return "\(self / size)\(name)"
  }
}
