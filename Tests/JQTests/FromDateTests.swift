import JSON
import Testing

struct FromDateTests {
  private func expect(_ text: String, toGive expected: String) throws {
    for name in ["fromdate", "fromdateiso8601"] {
      #expect(try outcome(of: name, on: JSON.string(text).description) == expected)
    }
  }

  @Test(arguments: [
    ("2024-05-01T10:00:00.250Z", "1714557600.25"),
    ("2024-05-01T10:00:00.000Z", "1714557600"),
    ("2024-05-01T10:00:00.123456789Z", "1714557600.123456"),
    ("2024-05-01 04:30:00-05:30", "1714557600"),
    ("2024-05-01t10:00:00z", "1714557600"),
    ("2016-12-31T23:59:60Z", "1483228800"),
    ("1969-12-31T23:59:59.5Z", "-0.5"),
    ("9999-12-31T23:59:59Z", "253402300799"),
  ])
  func readsRFC3339(text: String, seconds: String) throws { try expect(text, toGive: seconds) }

  @Test(arguments: [
    "2024-5-1T10:0:0Z", " 2024-05- 1T10:00:00Z", "2024-05-01T10:00:00Z\r\n", "2024-5-1T9:59:60Z ",
  ])
  func readsWhatJQReads(text: String) throws { try expect(text, toGive: "1714557600") }

  @Test(arguments: [
    ("2023-02-29T00:00:00Z", "does not exist"),
    ("2023-2-29T00:00:00Z", "does not exist"),
    ("2024-04-31T00:00:00.5+01:00", "does not exist"),
    ("2024-05-01T10:00:61Z", "does not exist"),
    ("2024-05-01T10:00:00Z x", "is followed by other text"),
    ("2024-5-1T10:00:00Z x", "is followed by other text"),
    ("2024-05-01T10:00:00+02:00[Europe/Paris]", "is followed by other text"),
    ("2024-05-01T10:00:00", #"does not match format "%Y-%m-%dT%H:%M:%SZ""#),
  ])
  func saysWhatIsWrong(text: String, complaint: String) throws {
    try expect(text, toGive: "error: date \"\(text)\" \(complaint)")
  }
}
