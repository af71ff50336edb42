import Core
import Testing

struct TextTests {
  @Test(arguments: [
    ("250ms", "250ms"), ("1.5s", "1500ms"), ("120s", "2m"), ("1d", "24h"), ("48h", "2d"),
    ("0s", "0ms"),
    ("0.25ms", "0.25ms"),
  ])
  func durationsAreReadAndWritten(text: String, written: String) {
    #expect(Interval(text)?.description == written)
    #expect(Interval(written) == Interval(text))
  }

  @Test(arguments: ["", "5", "s", "-1s", "1 s", "1.s", ".5s", "1.2.3s", "1e3s", "1S", "١s"])
  func theseAreNoDurations(text: String) { #expect(Interval(text) == nil) }

  @Test func hugeQuantitiesSaturate() {
    #expect(Interval("99999999999999999999999.9d")?.nanoseconds == .max)
    #expect(Instant(nanoseconds: 5) + Interval(nanoseconds: .max) == Instant(nanoseconds: .max))
  }

  @Test func sizesHaveBinaryAndDecimalUnits() {
    let sizes = ["17", "64KiB", "1.5MiB", "2MB", "lots"].map(Int.init(byteSize:))
    #expect(sizes == [17, 65536, 1_572_864, 2_000_000, nil])
  }

  @Test(arguments: [
    "", ".", "a.", ".a", "a..b", "a b", "a/b", "é", "a.*", String(repeating: "x", count: 201),
  ])
  func theseAreNoNames(text: String) { #expect(Name(text) == nil) }

  @Test(arguments: ["**.a", "a*", "a.***", "a..*"])
  func theseAreNoPatterns(text: String) { #expect(NamePattern(text) == nil) }

  @Test(arguments: [
    ("*", ["a", "ab"]), ("a", ["a"]), ("a.*", ["a.b"]), ("a.**", ["a.b", "a.b.c"]),
    ("*.b.*", ["a.b.c"]),
    ("**", ["a", "ab", "a.b", "a.b.c"]),
  ])
  func patternsMatchWholeSegments(text: String, matched: [String]) throws {
    let pattern = try #require(NamePattern(text))
    let names = ["a", "ab", "a.b", "a.b.c"].compactMap(Name.init)
    #expect(names.filter(pattern.matches).map(\.description) == matched)
  }

  @Test func moreLiteralSegmentsAreMoreSpecific() {
    let order = ["*.b.c", "a.*.*", "a.**", "*.b.*", "**"]
    let patterns = order.reversed().compactMap(NamePattern.init)
    #expect(patterns.sorted { $0.isMoreSpecific(than: $1) }.map(\.description) == order)
  }

  @Test func aPositionSurvivesItsText() {
    let position = Position(
      epoch: Epoch(bits: .max), incarnation: 7, offset: 1 << 40, sequence: 1 << 50)
    #expect(Position(position.description) == position)
  }

  @Test(arguments: [
    "", "s", "42", "s0000001-1-1-1", "s00000001-1-1", "s00000001-1--1", "s00000001-1-+1-1",
    "s00000001-1-zzzzzzzzzzzzz-1",
  ])
  func theseAreNoPositions(text: String) { #expect(Position(text) == nil) }

  @Test func onlyACloseNameIsSuggested() {
    let names = ["filter", "debounce", "map"]
    #expect(
      ["fliter", "Debonce", "window"].map { $0.nearest(in: names) } == ["filter", "debounce", nil])
  }

  @Test func aStrayPercentSignStays() {
    #expect(String(utf8: "a%20b+%zz%4".utf8.percentDecoded()) == "a b+%zz%4")
  }
}
