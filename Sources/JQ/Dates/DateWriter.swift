import Core

/// A metered `strftime` that is safe for any format, in English and UTC.
struct DateWriter {
  /// No directive without a width writes more. The longest is `%c`, in a year of ten digits.
  private static let maxDirectiveLength = 32

  /// Every field must be in its range.
  let time: BrokenDownTime
  let zoneName: String
  let meter: Meter

  func text(format: [UInt8]) throws(Fault) -> [UInt8] {
    try meter.spend(steps: format.count / 3)
    var text: [UInt8] = []
    var rest = format[...]
    // A NUL would end the format for glibc, so each part between two of them is written by itself.
    while let end = rest.firstIndex(of: 0) {
      text += try self.text(part: rest[..<end])
      text.append(0)
      rest = rest[(end + 1)...]
    }
    text += try self.text(part: rest)
    return text
  }

  private func text(part: ArraySlice<UInt8>) throws(Fault) -> [UInt8] {
    var format: [UInt8] = []
    var maxLength = part.count
    var rest = part
    while let byte = rest.popFirst() {
      guard byte == DateDirective.introducer else {
        format.append(byte)
        continue
      }
      let directive = DateDirective(reading: &rest)
      try meter.spend(steps: directive.letter == "c" ? 20 : 1)
      maxLength += Self.maxLength(of: directive)
      if directive.letter == "s" {
        format += try epochSeconds(paddedAs: directive)
      } else {
        directive.write(to: &format)
      }
    }
    return try strftime(format, zoneName: zoneName, maxLength: maxLength)
  }

  /// glibc pads `%s` just as it pads `%Z`, so the digits are passed as the name of a zone.
  private func epochSeconds(paddedAs directive: DateDirective) throws(Fault) -> [UInt8] {
    var zone = directive
    zone.letter = "Z"
    var format: [UInt8] = []
    zone.write(to: &format)
    let digits = String(time.seconds ?? 0)
    return try strftime(format, zoneName: digits, maxLength: Self.maxLength(of: zone))
  }

  /// For `%z`, glibc pads the sign and the digits each to the width.
  private static func maxLength(of directive: DateDirective) -> Int {
    maxDirectiveLength + 2 * directive.width
  }

  private func strftime(
    _ format: [UInt8], zoneName: String, maxLength: Int
  ) throws(Fault) -> [UInt8] {
    guard !format.isEmpty else { return [] }
    let room = min(maxLength, meter.memoryLeft)
    try meter.spend(steps: 4 + room / 256)
    let text = time.formatted(format, zoneName: zoneName, maxLength: room)
    // Every directive writes something, so no text means that there was too little room.
    guard !text.isEmpty else { throw .exhausted(.memory) }
    try meter.build(bytes: text.count)
    return text
  }
}
