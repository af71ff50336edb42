import JSON

/// A moment in UTC by the Gregorian calendar, with the fields of jq's "broken down time".
struct CivilTime {
  static let monthNames = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
  ]
  static let weekdayNames = [
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday",
  ]

  private static let secondsPerDay = 86400
  /// The calendar repeats after 400 years.
  private static let daysPerCycle = 146_097

  // Months, weekdays (from Sunday) and days of the year count from 0, and days of the month from 1.
  // No field is far beyond 32 bits, so that no sum here overflows.
  var (year, month, day) = (1900, 0, 0)
  var (hour, minute, second) = (0, 0, 0)
  /// These start as what jq's `strptime` reports when the text has no date.
  var (weekday, dayOfYear) = (8, 367)

  /// Since 1970. A field that is out of its range carries over.
  var seconds: Int { days * Self.secondsPerDay + hour * 3600 + minute * 60 + second }

  var fields: [JSON] {
    [
      JSON(year), JSON(month), JSON(day), JSON(hour), JSON(minute), JSON(second), JSON(weekday),
      JSON(dayOfYear),
    ]
  }

  /// The week by ISO 8601, which belongs to the year that has its Thursday.
  var isoWeek: (year: Int, number: Int) {
    var thursday = CivilTime()
    thursday.setDate(days: days + 3 - (weekday + 6) % 7)
    return (thursday.year, thursday.dayOfYear / 7 + 1)
  }

  /// Works out the weekday and the day of the year from the date.
  mutating func deriveDays() {
    let days = days
    weekday = (days + 4).floored(by: 7).remainder
    dayOfYear = days - Self.days(toYear: year, month: 0)
  }

  /// Since 1970.
  var days: Int { Self.days(toYear: year, month: month) + day - 1 }

  mutating func setDate(days: Int) {
    year = 1970 + (days * 400).floored(by: Self.daysPerCycle).quotient + 1
    while Self.days(toYear: year, month: 0) > days { year -= 1 }
    month = (days - Self.days(toYear: year, month: 0)) / 32
    if Self.days(toYear: year, month: month + 1) <= days { month += 1 }
    day = days - Self.days(toYear: year, month: month) + 1
    deriveDays()
  }

  static func days(toYear year: Int, month: Int) -> Int {
    // Counting from March puts the leap day last, and gives the months a regular beat.
    let (year, month) = (year * 12 + month - 2).floored(by: 12)
    let (cycle, years) = year.floored(by: 400)
    let daysToEpoch = 719_468
    return cycle * daysPerCycle + years * 365 + years / 4 - years / 100 + (153 * month + 2) / 5
      - daysToEpoch
  }
}

extension CivilTime {
  /// Fails if the year would not fit in 32 bits.
  init?(seconds: Int) {
    guard seconds.magnitude < 1 << 57 else { return nil }
    let (days, time) = seconds.floored(by: Self.secondsPerDay)
    setDate(days: days)
    (hour, minute, second) = (time / 3600, time / 60 % 60, time % 60)
    guard Int32(exactly: year - 1900) != nil else { return nil }
  }

  /// Reads jq's array, of which any end may be missing.
  init?(fields: [JSON]) {
    for (position, field) in fields.prefix(8).enumerated() {
      guard let whole = field.number?.truncated else { return nil }
      let value = Int(Int32(clamping: whole))
      switch position {
      case 0: year = value
      case 1: month = value
      case 2: day = value
      case 3: hour = value
      case 4: minute = value
      case 5: second = value
      default: break
      }
    }
  }
}

extension Int {
  /// Division that rounds down, so that the remainder is never negative.
  func floored(by divisor: Int) -> (quotient: Int, remainder: Int) {
    let (quotient, remainder) = quotientAndRemainder(dividingBy: divisor)
    return remainder < 0 ? (quotient - 1, remainder + divisor) : (quotient, remainder)
  }
}
