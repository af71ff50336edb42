import Core

/// A metered `strptime` that is safe for any format and text, in English and UTC.
struct DateReader {
  /// What may follow a `%`, once its flags, width and modifier are gone.
  private static let letters = Set("%ABCDFGHIMRSTUVWXYZabcdeghjklmnprstuwxyz".unicodeScalars)

  private let meter: Meter
  private var rest: ArraySlice<UInt8>
  private var time = BrokenDownTime()

  /// The time, and the text after it, which must be empty or start with white space.
  static func read(
    _ text: ArraySlice<UInt8>, format: ArraySlice<UInt8>, _ meter: Meter
  ) throws(Fault) -> (time: BrokenDownTime, rest: ArraySlice<UInt8>)? {
    var reader = DateReader(text, meter)
    guard try reader.read(format), reader.rest.first?.isSpace != false else { return nil }
    return (reader.time, reader.rest)
  }

  private init(_ text: ArraySlice<UInt8>, _ meter: Meter) {
    rest = text
    self.meter = meter
    // jq reports these when the text has no date.
    time.weekday = 8
    time.dayOfYear = 367
  }

  /// Hands glibc the parts of the format on either side of each `%s`.
  private mutating func read(_ format: ArraySlice<UInt8>) throws(Fault) -> Bool {
    try meter.spend(steps: (format.count + rest.count) / 8)
    // glibc would stop at a NUL, and report a match without having tried the rest.
    guard !format.contains(0) else { return false }
    var format = format
    var part: [UInt8] = []
    var hasWeek = false
    while let byte = format.popFirst() {
      guard byte == DateDirective.introducer else {
        part.append(byte)
        continue
      }
      guard let letter = DateDirective(reading: &format).letter, Self.letters.contains(letter)
      else { return false }
      try meter.spend(steps: Self.steps(toRead: letter))
      if letter == "s" {
        guard try read(part: part, hasWeek: hasWeek), readEpochSeconds() else { return false }
        part = []
        hasWeek = false
      } else {
        part += [byte, UInt8(ascii: letter)]
        hasWeek = hasWeek || letter == "U" || letter == "W"
      }
    }
    return try read(part: part, hasWeek: hasWeek)
  }

  /// glibc compares the text with every spelling of every name.
  private static func steps(toRead letter: Unicode.Scalar) -> Int {
    switch letter {
    case "c": 50
    case "b", "B", "h": 35
    case "a", "A": 10
    case "D", "F", "r", "R", "s", "T", "x", "X": 6
    default: 2
    }
  }

  private mutating func read(part: [UInt8], hasWeek: Bool) throws(Fault) -> Bool {
    guard !part.isEmpty else { return true }
    // Each call copies the text, to end it with a NUL.
    try meter.spend(steps: (hasWeek ? 2 : 1) * (4 + rest.count / 64))
    if hasWeek, readDayOutsideYear(part) { return true }
    guard let length = time.parse(rest, format: part) else { return false }
    rest.removeFirst(length)
    // This is what glibc makes of day 366 in a year of 365.
    if time.month > 11 { deriveDateFromDayOfYear() }
    return true
  }

  /// Weeks 0 and 53 have days that belong to other years, and glibc would look for their month
  /// outside its table. It does not look if it has read a month and a day, so it is given 1 January
  /// first. Returns false, having read nothing, unless the text names such a day.
  private mutating func readDayOutsideYear(_ part: [UInt8]) -> Bool {
    let newYear = ArraySlice("0101".utf8)
    var trial = time
    guard let length = trial.parse(newYear + rest, format: "%m%d".utf8 + part),
      !(0...365).contains(trial.dayOfYear)
    else { return false }
    time = trial
    rest.removeFirst(length - newYear.count)
    // Any other month and day came from the text, and count for more than its week.
    if time.month == 0, time.day == 1 { deriveDateFromDayOfYear() }
    return true
  }

  private mutating func deriveDateFromDayOfYear() {
    time.month = 0
    time.day = time.dayOfYear + 1
    time = time.normalized ?? time
  }

  private mutating func readEpochSeconds() -> Bool {
    let digits = rest.prefix(while: \.isDigit)
    guard let moment = Int(digits: digits).flatMap(BrokenDownTime.init) else { return false }
    time = moment
    rest.removeFirst(digits.count)
    return true
  }
}

extension UInt8 {
  /// As C's `isspace` has it.
  var isSpace: Bool { self == 0x20 || (0x09...0x0d).contains(self) }
}
