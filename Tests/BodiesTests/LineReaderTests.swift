import Bodies
import Core
import TestSupport
import Testing

struct LineReaderTests {
  private struct Outcome: Equatable {
    var values: [String]
    var skipped = 0
    var error: BodyError?
  }

  @Test func aValueComesAsSoonAsItsLineEnds() throws {
    var reader = UploadReader(.json, encoding: .plain, skipsBadInput: false, limits: .tight)
    var batch = ValueBatch()
    for (piece, count) in [("1\n", 1), ("\r\n{\"a\":", 1), (" 2}\n3", 2), ("4", 2)] {
      try reader.take(piece.bytes, into: &batch)
      #expect(batch.count == count)
    }
    try reader.take([], isLast: true, into: &batch)
    #expect(batch.texts == ["1", #"{"a":2}"#, "34"])
  }

  @Test func textKeepsEmptyLines() {
    let outcome = upload(["GET /\r\n\n{oops\n".bytes], asText: true)
    #expect(outcome == Outcome(values: [#""GET /""#, #""""#, #""{oops""#]))
  }

  @Test(arguments: [
    ("{oops".bytes, BodyError.Kind.invalidJSON), ("3 4".bytes, .invalidJSON),
    ([0x22, 0xff, 0x22], .invalidJSON), ("12345678901234567".bytes, .tooLarge),
  ])
  func aBadLineStopsTheUploadOrIsSkipped(line: [UInt8], kind: BodyError.Kind) {
    let body = "1\n\n2\n".bytes + line + "\n5\n".bytes
    let stopped = upload([body])
    #expect(
      stopped.values == ["1", "2"] && stopped.error?.kind == kind && stopped.error?.line == 4)
    #expect(upload([body], skipsBadLines: true) == Outcome(values: ["1", "2", "5"], skipped: 1))
  }

  @Test func aLineBreakDoesNotCountTowardsTheLimit() {
    #expect(upload(["1234567890123456\r".bytes, "\n".bytes]).values == ["1234567890123456"])
  }

  @Test func anOverlongLineIsRefusedBeforeItEnds() {
    var reader = UploadReader(.json, encoding: .plain, skipsBadInput: false, limits: .tight)
    var batch = ValueBatch()
    #expect(throws: BodyError.self) {
      for _ in 0..<18 { try reader.take([0x31], into: &batch) }
    }
  }

  @Test func anOverlongLineIsSkippedOnce() {
    let pieces = Array(repeating: "1234567890".bytes, count: 100) + ["\n2".bytes]
    #expect(upload(pieces, skipsBadLines: true) == Outcome(values: ["2"], skipped: 1))
  }

  @Test(arguments: 0..<8)
  func howAnUploadIsCutMakesNoDifference(seed: Int) {
    var random = SeededRandom(seed: seed)
    for _ in 0..<200 {
      let body = randomBody(&random)
      let type = random.pick([nil, nil, "text/plain; charset=windows-1252"])
      let asText = random.chance(oneIn: 2)
      let skips = random.chance(oneIn: 2)
      var pieces: [[UInt8]] = []
      var rest = body[...]
      while !rest.isEmpty {
        let size = random.number(in: 0...random.pick([1, 3, 40]))
        pieces.append(Array(rest.prefix(size)))
        rest = rest.dropFirst(size)
      }
      #expect(
        upload(pieces, type: type, asText: asText, skipsBadLines: skips)
          == upload([body], type: type, asText: asText, skipsBadLines: skips), "\(pieces)")
    }
  }

  private func randomBody(_ random: inout SeededRandom) -> [UInt8] {
    let lines = [
      "", " ", "1", "[1, 2]", "\"é€😀\"", "\"\u{a0a}\"", "{oops", "1234567890123456",
      "12345678901234567", String(repeating: "7", count: 50),
    ]
    let text = (0..<random.number(in: 0...6)).reduce("") { text, _ in
      text + random.pick(lines) + random.pick(["\n", "\n", "\r\n", "\r", ""])
    }
    let marked = "\u{feff}" + text
    var body = random.pick([text.bytes, marked.bytes, marked.littleEndian, marked.bigEndian])
    if !body.isEmpty, random.chance(oneIn: 4) {
      body.remove(at: random.number(in: 0...body.count - 1))
    }
    return body
  }

  private func upload(
    _ pieces: [[UInt8]], type: String? = nil, asText: Bool = false, skipsBadLines: Bool = false
  ) -> Outcome {
    let encoding = try? BodyEncoding(contentType: type?.bytes[...], contentEncoding: nil)
    var reader = UploadReader(
      asText ? .lines : .json, encoding: encoding ?? .plain, skipsBadInput: skipsBadLines,
      limits: .tight)
    var batch = ValueBatch()
    do {
      for piece in pieces { try reader.take(piece, into: &batch) }
      try reader.take([], isLast: true, into: &batch)
      return Outcome(values: batch.texts, skipped: reader.skipped)
    } catch {
      return Outcome(values: batch.texts, skipped: reader.skipped, error: error)
    }
  }
}
