import Core
import JSON

/// `strptime`, in English and UTC whatever the machine's settings are.
struct DateReader {
  private static let mismatch = Fault.raised(.null)

  private let meter: Meter
  private var rest: ArraySlice<UInt8>
  private var time = CivilTime()

  // What has been read that means something only together with other fields.
  private var (hasYear, hasDay, isOnTwelveHourClock, isAfternoon) = (false, false, false, false)
  private var century: Int?
  private var shortYear: Int?
  private var weekday: Int?
  private var dayOfYear: Int?
  private var week: (number: Int, firstWeekday: Int)?

  /// The time, and the text after it, which must be empty or start with white space.
  static func read(
    _ text: [UInt8], format: [UInt8], _ meter: Meter
  ) throws(Fault) -> (time: CivilTime, rest: ArraySlice<UInt8>)? {
    var reader = DateReader(text[...], meter)
    do {
      try reader.read(format[...])
    } catch {
      _ = try error.caught(meter)
      return nil
    }
    reader.combineFields()
    return reader.rest.first?.isSpace == false ? nil : (reader.time, reader.rest)
  }

  private init(_ text: ArraySlice<UInt8>, _ meter: Meter) {
    rest = text
    self.meter = meter
  }

  private mutating func read(_ format: ArraySlice<UInt8>) throws(Fault) {
    var format = format
    while let byte = format.popFirst() {
      if byte == UInt8(ascii: "%") {
        guard let directive = DateDirective(reading: &format) else { throw Self.mismatch }
        try read(directive)
      } else if byte.isSpace {
        skipSpace()
      } else if rest.popFirst() != byte {
        throw Self.mismatch
      }
    }
  }

  private mutating func read(_ directive: DateDirective) throws(Fault) {
    if let expansion = directive.expansion {
      try meter.spend(steps: expansion.utf8.count)
      return try read(ArraySlice(expansion.utf8))
    }
    switch directive.letter {
    case "Y": (time.year, shortYear, hasYear) = (try number(in: 0...9999), nil, true)
    case "C": (century, hasYear) = (try number(in: 0...99), true)
    case "y": (shortYear, hasYear) = (try number(in: 0...99), true)
    case "m": (time.month, hasDay) = (try number(in: 1...12) - 1, true)
    case "B", "b", "h": (time.month, hasDay) = (try name(among: CivilTime.monthNames), true)
    case "d", "e": (time.day, hasDay) = (try number(in: 1...31), true)
    case "j": dayOfYear = try number(in: 1...366) - 1

    case "A", "a": weekday = try name(among: CivilTime.weekdayNames)
    case "w": weekday = try number(in: 0...6)
    case "u": weekday = try number(in: 1...7) % 7
    case "U": week = (try number(in: 0...53), firstWeekday: 0)
    case "W": week = (try number(in: 0...53), firstWeekday: 1)
    case "V": _ = try number(in: 0...53)
    case "G": _ = try number(in: 0...9999)
    case "g": _ = try number(in: 0...99)

    case "H", "k": (time.hour, isOnTwelveHourClock) = (try number(in: 0...23), false)
    case "I", "l": (time.hour, isOnTwelveHourClock) = (try number(in: 1...12) % 12, true)
    case "p": isAfternoon = try name(among: ["AM", "PM"]) == 1
    case "M": time.minute = try number(in: 0...59)
    case "S": time.second = try number(in: 0...61)
    case "s":
      guard let moment = CivilTime(seconds: try number(in: 0...1 << 56)) else {
        throw Self.mismatch
      }
      (time, hasYear, hasDay) = (moment, true, true)
    case "z": try skipOffset()
    case "Z": rest = rest.drop(while: \.isSpace).drop { !$0.isSpace }

    case "n", "t": skipSpace()
    case "%" where rest.pop(oneOf: "%"): break
    default: throw Self.mismatch
    }
  }

  private mutating func combineFields() {
    if isOnTwelveHourClock, isAfternoon { time.hour += 12 }
    if century != nil || shortYear != nil {
      let year = shortYear ?? 0
      time.year = (century ?? (year < 69 ? 20 : 19)) * 100 + year
    }
    let newYear = CivilTime.days(toYear: time.year, month: 0)
    if let week, let weekday, dayOfYear == nil {
      let firstWeek = (week.firstWeekday - newYear - 4).floored(by: 7).remainder
      dayOfYear = firstWeek + (week.number - 1) * 7 + (weekday - week.firstWeekday + 7) % 7
    }
    if let dayOfYear, hasYear, !hasDay { time.setDate(days: newYear + dayOfYear) }
    if hasYear || hasDay { time.deriveDays() }
    time.weekday = weekday ?? time.weekday
    time.dayOfYear = dayOfYear ?? time.dayOfYear
  }

  /// Takes no digit that must belong to the next field, so that fields need no separators.
  private mutating func number(in range: ClosedRange<Int>) throws(Fault) -> Int {
    skipSpace()
    let start = rest.startIndex
    var (number, room) = (0, range.upperBound)
    while room > 0, number * 10 <= range.upperBound, let digit = rest.first, digit.isDigit {
      number = number * 10 + Int(rest.removeFirst() - UInt8(ascii: "0"))
      room /= 10
    }
    guard rest.startIndex > start, range.contains(number) else { throw Self.mismatch }
    return number
  }

  /// A name in either case, whole or as its first three letters.
  private mutating func name(among names: [String]) throws(Fault) -> Int {
    try meter.spend(steps: names.count)
    for (position, name) in names.enumerated() {
      let length = zip(name.utf8, rest).prefix { $0.lowercased == $1.lowercased }.count
      guard length >= min(3, name.utf8.count) else { continue }
      rest.removeFirst(length == name.utf8.count ? length : 3)
      return position
    }
    throw Self.mismatch
  }

  /// As in jq, the offset from UTC is checked and then ignored.
  private mutating func skipOffset() throws(Fault) {
    skipSpace()
    if rest.pop(oneOf: "Z") { return }
    guard rest.pop(oneOf: "+-"), rest.prefix(2).count(where: \.isDigit) == 2 else {
      throw Self.mismatch
    }
    rest.removeFirst(2)
    if rest.pop(oneOf: ":") || rest.first?.isDigit == true { _ = try number(in: 0...59) }
  }

  private mutating func skipSpace() {
    while rest.first?.isSpace == true { rest.removeFirst() }
  }
}

extension UInt8 {
  fileprivate var isSpace: Bool { self == 0x20 || (0x09...0x0d).contains(self) }
}
