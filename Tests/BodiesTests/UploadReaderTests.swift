import Bodies
import Core
import TestSupport
import Testing

struct UploadReaderTests {
  /// `1\n2\n` in gzip.
  private static let gzipped: [UInt8] = [
    31, 139, 8, 0, 0, 0, 0, 0, 2, 3, 51, 228, 50, 226, 2, 0, 97, 120, 225, 105, 4, 0, 0, 0,
  ]

  @Test(arguments: 1...8) func gzipMembersMayBeCutAnywhere(size: Int) throws {
    let outcome = try upload(Self.gzipped + Self.gzipped, inPiecesOf: size, coding: "gzip")
    #expect(outcome.values == ["1", "2", "1", "2"] && outcome.error == nil)
  }

  @Test func damageToGzipIsNeverSkippedAndNeverTraps() throws {
    var random = SeededRandom(seed: 1)
    let afterHeader = 10
    for _ in 0..<300 {
      var body = Self.gzipped
      let index = random.number(in: afterHeader...body.count - 1)
      if random.chance(oneIn: 2) { body.removeSubrange(index...) } else { body[index] ^= 0x11 }
      let outcome = try upload(body, inPiecesOf: 7, coding: "gzip", skips: true)
      #expect(outcome.error?.kind == .badRequest, "\(body)")
    }
  }

  @Test(arguments: [1, 2, 5, 999]) func eventsThatAreBadAreSkippedWhole(size: Int) throws {
    let long = "data: 1\r\ndata: " + String(repeating: "x", count: 40) + "\r\ndata: 2\r\n\r\n"
    let body =
      ("\u{feff}data: [1]\n\nevent: weir-gap\ndata: {}\n\n" + long + "data: ").bytes + [0xff]
      + "\n\ndata: a b\n\ndata: torn\n".bytes
    let skipping = try upload(body, inPiecesOf: size, as: .sse, skips: true)
    #expect(skipping.values == ["[1]", #""a b""#] && skipping.skipped == 2)
    let stopping = try upload(body, inPiecesOf: size, as: .sse)
    #expect(
      stopping.values == ["[1]"] && stopping.error?.kind == .tooLarge && stopping.error?.line == 6)
  }

  private func upload(
    _ body: [UInt8], inPiecesOf size: Int, as format: UploadReader.Format = .json,
    coding: String = "", skips: Bool = false
  ) throws -> (values: [String], skipped: Int, error: BodyError?) {
    let encoding = try BodyEncoding(contentType: nil, contentEncoding: coding.bytes[...])
    var reader = UploadReader(format, encoding: encoding, skipsBadInput: skips, limits: .tight)
    var batch = ValueBatch()
    do {
      for start in stride(from: 0, to: body.count, by: size) {
        try reader.take(Array(body[start...].prefix(size)), into: &batch)
      }
      try reader.take([], isLast: true, into: &batch)
      return (batch.texts, reader.skipped, nil)
    } catch {
      return (batch.texts, reader.skipped, error)
    }
  }
}
