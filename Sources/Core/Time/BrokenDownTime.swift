import CTime
import Glibc

/// A date and time in UTC as calendar fields, like C's `struct tm`. It is the only caller of glibc's
/// calendar.
///
/// Any values of the fields are safe: each is checked or clamped on its way to glibc. No pointer
/// outlives the call that it was made for, except that to the C locale, which never changes and is
/// never freed. Passing that locale makes names English on every thread.
package struct BrokenDownTime: Equatable, Sendable {
  package var year = 1900
  /// January is 0.
  package var month = 0
  /// The first of the month is 1.
  package var day = 0
  package var hour = 0
  package var minute = 0
  package var second = 0
  /// Sunday is 0.
  package var weekday = 0
  /// The first of January is 0.
  package var dayOfYear = 0

  /// The year from which `tm_year` counts.
  private static let baseYear = 1900
  /// glibc works out years in 32 bits. These leave room for that, and for an ISO week's year.
  private static let years = Int(Int32.min) + baseYear...Int(Int32.max) - 1
  /// The C locale. An empty mask takes every category from it.
  nonisolated(unsafe) private static let cLocale = newlocale(0, "C", nil)

  package init() {}

  /// Breaks down seconds since 1970. Fails if the year is beyond about two billion either way.
  package init?(seconds: Int) {
    var seconds = seconds
    var fields = tm()
    guard gmtime_r(&seconds, &fields) != nil else { return nil }
    self.init(fields)
    guard Self.years.contains(year) else { return nil }
  }

  /// Seconds since 1970, or nil if the year is out of range. Any other field that is out of its
  /// range carries over, so 32 January is 1 February. `weekday` and `dayOfYear` are ignored.
  package var seconds: Int? {
    guard Self.years.contains(year) else { return nil }
    var fields = cFields
    // The -1 that `timegm` returns on failure is also a time. Only success sets the weekday.
    fields.tm_wday = -1
    let seconds = timegm(&fields)
    return fields.tm_wday >= 0 && Self.years.contains(Self(fields).year) ? seconds : nil
  }

  /// The same moment with every field in its range.
  package var normalized: Self? { seconds.flatMap(Self.init(seconds:)) }

  /// Whether the calendar has this day and the clock this time. Any minute may have a leap second,
  /// since they are announced only months ahead.
  package var exists: Bool {
    var start = self
    start.second = 0
    guard (0...60).contains(second), let real = start.normalized else { return false }
    return (real.year, real.month, real.day, real.hour, real.minute)
      == (year, month, day, hour, minute)
  }

  /// Calls `strftime`. The result is empty if it would be longer than `maxLength`, or if the month
  /// or the weekday has no name.
  ///
  /// The format ends at a NUL. It must not have `%s`, for which glibc uses the local time zone.
  package func formatted(_ format: [UInt8], zoneName: String = "GMT", maxLength: Int) -> [UInt8] {
    guard (0..<12).contains(month), (0..<7).contains(weekday) else { return [] }
    var text = [UInt8](repeating: 0, count: maxLength + 1)
    let length = zoneName.withCString { zoneName in
      var fields = cFields
      fields.tm_zone = zoneName
      return strftime_l(&text, maxLength + 1, format + [0], &fields, Self.cLocale)
    }
    text.removeLast(text.count - length)
    return text
  }

  /// Calls `strptime`, which sets the fields that the format names. Returns how many bytes it read,
  /// or nil if the text does not match. An offset from UTC is read and then ignored.
  ///
  /// The text and the format each end at a NUL. The format must not have `%s`, for which glibc uses
  /// the local time zone. If it has `%U` or `%W`, they must name one of the year's first 366 days or
  /// come with a month and a day. Otherwise glibc reads outside its table of months.
  package mutating func parse(_ text: ArraySlice<UInt8>, format: [UInt8]) -> Int? {
    guard (0..<12).contains(month) else { return nil }
    var fields = cFields
    let terminated = text.map(CChar.init(truncatingIfNeeded:)) + [0]
    let length = terminated.withUnsafeBufferPointer { buffer -> Int? in
      guard let start = buffer.baseAddress,
        let end = strptime_l(start, format + [0], &fields, Self.cLocale)
      else { return nil }
      return start.distance(to: end)
    }
    if length != nil { self = Self(fields) }
    return length
  }

  private init(_ fields: tm) {
    year = Int(fields.tm_year) + Self.baseYear
    month = Int(fields.tm_mon)
    day = Int(fields.tm_mday)
    hour = Int(fields.tm_hour)
    minute = Int(fields.tm_min)
    second = Int(fields.tm_sec)
    weekday = Int(fields.tm_wday)
    dayOfYear = Int(fields.tm_yday)
  }

  private var cFields: tm {
    var fields = tm()
    fields.tm_year = Int32(clamping: year.saturatingAdding(-Self.baseYear))
    fields.tm_mon = Int32(clamping: month)
    fields.tm_mday = Int32(clamping: day)
    fields.tm_hour = Int32(clamping: hour)
    fields.tm_min = Int32(clamping: minute)
    fields.tm_sec = Int32(clamping: second)
    fields.tm_wday = Int32(clamping: weekday)
    fields.tm_yday = Int32(clamping: dayOfYear)
    return fields
  }
}
