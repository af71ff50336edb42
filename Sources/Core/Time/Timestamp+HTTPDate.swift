// The dates of HTTP's headers (RFC 9110, 5.6.7).
extension Timestamp {
  private static let imfFixdate = Array("%a, %d %b %Y %H:%M:%S GMT".utf8)
  private static let rfc850Date = Array("%A, %d-%b-%y %H:%M:%S GMT".utf8)
  private static let asctimeDate = Array("%a %b %e %H:%M:%S %Y".utf8)
  /// The years 1900 to 9999, which are those that an IMF-fixdate can have.
  private static let httpSeconds = -2_208_988_800...253_402_300_799

  /// An IMF-fixdate, such as `Sun, 06 Nov 1994 08:49:37 GMT`. A moment outside the years 1900 to
  /// 9999 is written as the nearest within them.
  package var httpDate: String {
    let roundedDown = microseconds / 1_000_000 - (microseconds % 1_000_000 < 0 ? 1 : 0)
    let seconds = min(max(roundedDown, Self.httpSeconds.lowerBound), Self.httpSeconds.upperBound)
    let text = BrokenDownTime(seconds: seconds)?.formatted(Self.imfFixdate, maxLength: 29)
    return String(utf8: text ?? [])
  }

  /// Reads an IMF-fixdate, or the obsolete form of RFC 850 or of `asctime`.
  ///
  /// RFC 9110 places a year of two digits by today's date. There is no clock here, so it is taken
  /// to be from 1969 to 2068, as in POSIX.
  package init?(httpDate text: some StringProtocol) {
    let bytes = ArraySlice(text.utf8)
    for format in [Self.imfFixdate, Self.rfc850Date, Self.asctimeDate] {
      var time = BrokenDownTime()
      guard time.parse(bytes, format: format) == bytes.count else { continue }
      guard time.exists, let seconds = time.seconds, Self.httpSeconds.contains(seconds) else {
        return nil
      }
      self.init(microseconds: seconds * 1_000_000)
      return
    }
    return nil
  }
}
