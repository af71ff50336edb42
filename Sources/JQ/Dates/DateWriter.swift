import Core

/// `strftime`, in English and UTC whatever the machine's settings are.
struct DateWriter {
  private enum Piece {
    case text(String)
    case number(Int, width: Int, padding: Unicode.Scalar = "0")
  }

  let time: CivilTime
  let zoneName: String

  func text(format: ArraySlice<UInt8>, _ meter: Meter) throws(Fault) -> [UInt8] {
    var text: [UInt8] = []
    text.reserveCapacity(32)
    var rest = format
    while let byte = rest.popFirst() {
      let start = rest.startIndex - 1
      guard byte == UInt8(ascii: "%"), let directive = DateDirective(reading: &rest),
        let piece = try piece(for: directive, meter)
      else {
        text += format[start..<rest.startIndex]
        continue
      }
      try meter.build(bytes: directive.width)
      write(piece, as: directive, to: &text)
    }
    return text
  }

  private func write(_ piece: Piece, as directive: DateDirective, to text: inout [UInt8]) {
    let start = text.count
    var (width, padding) = (directive.width, directive.padding ?? " ")
    switch piece {
    case .text(let string): text += (directive.isUppercase ? string.uppercased() : string).utf8
    case .number(let number, let usualWidth, let usualPadding):
      if number < 0 { text.append(ascii: "-") }
      text.append(number: UInt64(number.magnitude))
      if directive.padding != "-" { width = max(width, usualWidth) }
      padding = directive.padding ?? usualPadding
    }
    let missing = width - (text.count - start)
    guard missing > 0 else { return }
    let isAfterSign = padding == "0" && text[start...].first == UInt8(ascii: "-")
    let filler = repeatElement(UInt8(ascii: padding == "0" ? "0" : " "), count: missing)
    text.insert(contentsOf: filler, at: start + (isAfterSign ? 1 : 0))
  }

  private func piece(for directive: DateDirective, _ meter: Meter) throws(Fault) -> Piece? {
    if directive.isUppercase || directive.needsWeek { try meter.spend(steps: 3) }
    guard let expansion = directive.expansion else { return piece(for: directive.letter) }
    try meter.spend(steps: expansion.utf8.count)
    return .text(String(utf8: try text(format: ArraySlice(expansion.utf8), meter)))
  }

  private func piece(for letter: Unicode.Scalar) -> Piece? {
    switch letter {
    case "Y": .number(time.year, width: 1)
    case "C": .number(time.year.floored(by: 100).quotient, width: 2)
    case "y": .number(time.year.floored(by: 100).remainder, width: 2)
    case "m": .number(time.month + 1, width: 2)
    case "B": .text(CivilTime.monthNames[time.month])
    case "b", "h": .text(String(CivilTime.monthNames[time.month].prefix(3)))
    case "d": .number(time.day, width: 2)
    case "e": .number(time.day, width: 2, padding: " ")
    case "j": .number(time.dayOfYear + 1, width: 3)

    case "A": .text(CivilTime.weekdayNames[time.weekday])
    case "a": .text(String(CivilTime.weekdayNames[time.weekday].prefix(3)))
    case "w": .number(time.weekday, width: 1)
    case "u": .number((time.weekday + 6) % 7 + 1, width: 1)
    case "U": .number((time.dayOfYear + 7 - time.weekday) / 7, width: 2)
    case "W": .number((time.dayOfYear + 7 - (time.weekday + 6) % 7) / 7, width: 2)
    case "V": .number(time.isoWeek.number, width: 2)
    case "G": .number(time.isoWeek.year, width: 1)
    case "g": .number(time.isoWeek.year.floored(by: 100).remainder, width: 2)

    case "H": .number(time.hour, width: 2)
    case "k": .number(time.hour, width: 2, padding: " ")
    case "I": .number((time.hour + 11) % 12 + 1, width: 2)
    case "l": .number((time.hour + 11) % 12 + 1, width: 2, padding: " ")
    case "p": .text(time.hour < 12 ? "AM" : "PM")
    case "P": .text(time.hour < 12 ? "am" : "pm")
    case "M": .number(time.minute, width: 2)
    case "S": .number(time.second, width: 2)
    case "s": .number(time.seconds, width: 1, padding: " ")
    case "z": .text("+0000")
    case "Z": .text(zoneName)

    case "n": .text("\n")
    case "t": .text("\t")
    case "%": .text("%")
    default: nil
    }
  }
}
