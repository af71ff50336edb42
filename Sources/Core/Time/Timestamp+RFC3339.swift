extension Timestamp {
  /// Why some text is not a date and time of RFC 3339.
  package enum RFC3339Error: Error {
    case malformed
    /// It has the right form, but names something such as 30 February or 25 o'clock.
    case impossible
    case trailingText
  }

  /// Reads a date and time of RFC 3339, such as `2024-05-01T10:00:00.25+02:00`, and nothing more.
  ///
  /// A space may stand for the `T`, and letters may be in lower case. Digits beyond a microsecond
  /// are dropped. A leap second is the same moment as the second after it, as in POSIX.
  package init?(rfc3339 text: some StringProtocol) {
    /// Like `init(rfc3339:)`, but it throws the reason why the text is refused.
    try? self.init(parsingRFC3339: ArraySlice(text.utf8))
  }

  /// The time in RFC 3339's form, in UTC and to the microsecond.
  package var rfc3339: String {
    let fraction = (microseconds % 1_000_000 + 1_000_000) % 1_000_000
    let time = BrokenDownTime(seconds: (microseconds - fraction) / 1_000_000)
    let text = time?.formatted(Array("%4Y-%m-%dT%H:%M:%S".utf8), maxLength: 32) ?? []
    return "\(String(utf8: text)).\(String(1_000_000 + fraction).dropFirst())Z"
  }

  /// Like `init(rfc3339:)`, for a caller that says what is wrong.
  package init(parsingRFC3339 text: ArraySlice<UInt8>) throws(RFC3339Error) {
    var reader = RFC3339Reader(rest: text)
    let time = try reader.dateAndTime()
    let microseconds = try reader.fraction()
    let offset = try reader.offset()
    guard reader.rest.isEmpty else { throw .trailingText }
    guard time.exists, let seconds = time.seconds else { throw .impossible }
    self.init(microseconds: (seconds - offset) * 1_000_000 + microseconds)
  }
}

/// Reads the grammar of RFC 3339, section 5.6. `strptime` cannot, because it has no fractions of a
/// second and accepts fields of any width.
private struct RFC3339Reader {
  typealias Failure = Timestamp.RFC3339Error

  var rest: ArraySlice<UInt8>

  mutating func dateAndTime() throws(Failure) -> BrokenDownTime {
    var time = BrokenDownTime()
    time.year = try number(digits: 4, before: "-")
    time.month = try number(digits: 2, before: "-") - 1
    time.day = try number(digits: 2, before: "Tt ")
    time.hour = try number(digits: 2, before: ":")
    time.minute = try number(digits: 2, before: ":")
    time.second = try number(digits: 2)
    return time
  }

  /// In microseconds.
  mutating func fraction() throws(Failure) -> Int {
    guard rest.pop(oneOf: ".") else { return 0 }
    let digits = rest.prefix(while: \.isDigit)
    rest.removeFirst(digits.count)
    let padded = digits.prefix(6) + "00000".utf8
    guard !digits.isEmpty, let microseconds = Int(digits: padded.prefix(6)) else {
      throw .malformed
    }
    return microseconds
  }

  /// In seconds ahead of UTC.
  mutating func offset() throws(Failure) -> Int {
    if rest.pop(oneOf: "Zz") { return 0 }
    let sign = rest.first == UInt8(ascii: "-") ? -1 : 1
    guard rest.pop(oneOf: "+-") else { throw .malformed }
    let hours = try number(digits: 2, before: ":")
    let minutes = try number(digits: 2)
    guard hours < 24, minutes < 60 else { throw .impossible }
    return sign * (hours * 3600 + minutes * 60)
  }

  private mutating func number(digits count: Int, before separators: String) throws(Failure) -> Int
  {
    let number = try number(digits: count)
    guard rest.pop(oneOf: separators) else { throw .malformed }
    return number
  }

  private mutating func number(digits count: Int) throws(Failure) -> Int {
    guard rest.count >= count, let number = Int(digits: rest.prefix(count)) else {
      throw .malformed
    }
    rest.removeFirst(count)
    return number
  }
}
