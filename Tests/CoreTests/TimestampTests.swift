import Core
import TestSupport
import Testing

struct TimestampTests {
  @Test(arguments: [
    ("1970-01-01T00:00:00Z", 0),
    ("1969-12-31T23:59:59Z", -1_000_000),
    ("1969-12-31T23:59:59.75Z", -250_000),
    ("2024-05-01T10:00:00.250Z", 1_714_557_600_250_000),
    ("2024-05-01t10:00:00z", 1_714_557_600_000_000),
    ("2024-05-01 10:00:00-00:00", 1_714_557_600_000_000),
    ("2024-05-01T15:30:00+05:30", 1_714_557_600_000_000),
    ("2024-05-01T10:00:00.1234569999999999999999999Z", 1_714_557_600_123_456),
    ("2000-02-29T00:00:00Z", 951_782_400_000_000),
    ("0000-01-01T00:00:00Z", -62_167_219_200_000_000),
    ("9999-12-31T23:59:59.999999-23:59", 253_402_387_139_999_999),
    // These are the examples of RFC 3339, 5.8.
    ("1985-04-12T23:20:50.52Z", 482_196_050_520_000),
    ("1996-12-19T16:39:57-08:00", 851_042_397_000_000),
    ("1990-12-31T23:59:60Z", 662_688_000_000_000),
    ("1990-12-31T15:59:60-08:00", 662_688_000_000_000),
    ("1937-01-01T12:00:27.87+00:20", -1_041_337_172_130_000),
  ])
  func readsRFC3339(text: String, microseconds: Int) {
    #expect(Timestamp(rfc3339: text)?.microseconds == microseconds)
    #expect(Timestamp(rfc3339: "=\(text)".dropFirst())?.microseconds == microseconds)
  }

  private func expect(_ text: String, toBe error: Timestamp.RFC3339Error) {
    #expect(Timestamp(rfc3339: text) == nil)
    #expect(throws: error) { try Timestamp(parsingRFC3339: ArraySlice(text.utf8)) }
  }

  @Test(arguments: [
    "", "2024-05-01", "2024-05-01T10:00Z", "2024-05-01T10:00:00", "2024-5-01T10:00:00Z",
    " 2024-05-01T10:00:00Z", "12024-05-01T10:00:00Z", "2024-05-01_10:00:00Z",
    "2024-05-01T10:00:00.Z", "2024-05-01T10:00:00,5Z", "2024-05-01T10:00:00+0200",
    "2024-05-01T10:00:00+02", "2024-05-01T10:00:00+02:0", "2024-05-01T10:00:00 02:00",
    "٢٠٢٤-05-01T10:00:00Z",
  ])
  func refusesOtherForms(text: String) { expect(text, toBe: .malformed) }

  @Test(arguments: [
    "2023-02-29T00:00:00Z", "1900-02-29T00:00:00Z", "2024-04-31T00:00:00Z", "2024-00-01T00:00:00Z",
    "2024-13-01T00:00:00Z", "2024-05-00T00:00:00Z", "2024-05-01T24:00:00Z", "2024-05-01T10:60:00Z",
    "2024-05-01T10:00:61Z", "2024-05-01T10:00:00+24:00", "2024-05-01T10:00:00+00:60",
  ])
  func refusesImpossibleDates(text: String) { expect(text, toBe: .impossible) }

  @Test(arguments: ["Z ", "Zx", "Z\0", "+02:000"])
  func refusesTrailingText(end: String) { expect("2024-05-01T10:00:00" + end, toBe: .trailingText) }

  @Test(arguments: [
    (784_111_777_999_999, "Sun, 06 Nov 1994 08:49:37 GMT"),
    (0, "Thu, 01 Jan 1970 00:00:00 GMT"),
    (-1, "Wed, 31 Dec 1969 23:59:59 GMT"),
    (Int.min, "Mon, 01 Jan 1900 00:00:00 GMT"),
    (Int.max, "Fri, 31 Dec 9999 23:59:59 GMT"),
  ])
  func writesAnHTTPDate(microseconds: Int, text: String) {
    #expect(Timestamp(microseconds: microseconds).httpDate == text)
  }

  @Test(arguments: [
    ("Sun, 06 Nov 1994 08:49:37 GMT", 784_111_777),
    ("Sunday, 06-Nov-94 08:49:37 GMT", 784_111_777),
    ("Sun Nov  6 08:49:37 1994", 784_111_777),
    ("Wednesday, 01-May-24 10:00:00 GMT", 1_714_557_600),
    ("Mon, 31 Dec 1990 23:59:60 GMT", 662_688_000),
  ])
  func readsAnHTTPDate(text: String, seconds: Int) {
    #expect(Timestamp(httpDate: text)?.microseconds == seconds * 1_000_000)
  }

  @Test(arguments: [
    "", "120", "1994-11-06T08:49:37Z", "Sun, 06 Nov 1994 08:49:37", "Sun, 06 Nov 1994 08:49:37 PST",
    "Sun, 06 Nov 94 08:49:37 GMT", "Thu, 31 Nov 1994 08:49:37 GMT", "Sun, 06 Nov 1994 08:49:61 GMT",
    "Sun, 06 Nov 1994 08:49:37 GMT+1", "Sun, 06 Nov 1994 08:49:37 GMT\0",
  ])
  func theseAreNoHTTPDates(text: String) { #expect(Timestamp(httpDate: text) == nil) }

  @Test(arguments: 0..<2)
  func readsTheHTTPDatesThatItWrites(seed: Int) {
    var random = SeededRandom(seed: seed)
    for _ in 0..<500 {
      let seconds = random.number(in: -2_208_988_800...253_402_300_799)
      let moment = Timestamp(microseconds: seconds * 1_000_000)
      #expect(Timestamp(httpDate: moment.httpDate) == moment)
    }
  }
}
