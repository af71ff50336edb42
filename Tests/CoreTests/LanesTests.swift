import Core
import TestSupport
import Testing

struct LanesTests {
  private typealias Search = (
    atOnce: (Lanes) -> SIMDMask<Lanes.MaskStorage>, singly: (UInt8) -> Bool
  )

  /// Some of them find a zero, which is what pads the last word.
  private let searches: [Search] = [
    ({ $0.are("\"") }, { $0 == 0x22 }),
    ({ $0.areUpTo(" ") }, { $0 <= 0x20 }),
    ({ $0.areOutside("0", "9") }, { !(0x30...0x39).contains($0) }),
    ({ $0.areOutside(" ", "\u{7f}") }, { !(0x20...0x7f).contains($0) }),
    ({ $0.folded.are("{") }, { $0 == 0x5b || $0 == 0x7b }),
    ({ $0.folded.areOutside("a", "z") }, { !$0.isLetter }),
  ]

  @Test func everyByteIsToldApartInEveryLane() {
    for search in searches {
      let filler = (UInt8.min...UInt8.max).first { !search.singly($0) } ?? 0
      for lane in 0..<8 {
        let found = (UInt8.min...UInt8.max).filter { byte in
          var bytes = [UInt8](repeating: filler, count: 8)
          bytes[lane] = byte
          return bytes.span.seek(from: 0, search.atOnce) == lane
        }
        #expect(found == (UInt8.min...UInt8.max).filter(search.singly))
      }
    }
  }

  /// The bytes around the span would be found, if they were looked at.
  @Test(arguments: 0...25) func seekingAgreesWithAPlainSearch(count: Int) {
    var random = SeededRandom(seed: count)
    for search in searches {
      let all = Array(UInt8.min...UInt8.max)
      let hits = all.filter(search.singly)
      let misses = all.filter { !search.singly($0) }
      for _ in 0..<10 {
        let bytes = (0..<count).map { _ in random.pick(random.chance(oneIn: 9) ? hits : misses) }
        let padded = [hits[0]] + bytes + [hits[0]]
        for start in 0...count + 2 {
          let found = padded.span.extracting(1..<count + 1).seek(from: start, search.atOnce)
          #expect(found == bytes.dropFirst(start).firstIndex(where: search.singly) ?? count)
        }
      }
    }
  }
}
