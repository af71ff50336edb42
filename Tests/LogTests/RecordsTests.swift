import Core
import Log
import TestSupport
import Testing

struct RecordsTests {
  /// The sizes fall on both sides of a block's, so values share blocks, span them and own them.
  @Test(arguments: 1...12) func aLogGivesBackTheBytesThatWentIn(seed: Int) {
    var random = SeededRandom(seed: seed)
    let log = RecordLog()
    var all: [[UInt8]] = []
    for _ in 0..<60 {
      let largest = random.pick([3, 200, 200, 5000, 70_000])
      let values = (0..<random.pick([1, 1, 2, 7])).map {
        value(numbered: all.count + $0, size: random.number(in: 1...largest))
      }
      append(values, to: log, evicted: random.chance(oneIn: 12) ? values.count - 1 : 0)
      all += values
      if random.chance(oneIn: 4) {
        log.shed(before: random.number(in: log.residentStart...log.end - 1))
      }

      let first = random.number(in: log.residentStart...log.end - 1)
      let offsets = first..<random.number(in: first + 1...log.end)
      let records = log.records(at: offsets)
      #expect(records.map(\.offset) == Array(offsets))
      #expect(records.map(\.bytes) == Array(all[offsets]))
    }
  }

  @Test func recordsAreCutAndJoinedAnywhere() {
    let log = RecordLog()
    let values = (0..<6).map { value(numbered: $0, size: 1 + 3 * $0) }
    append(values, to: log)
    let records = log.records(at: 1..<6)
    for cut in 1..<records.count {
      let (first, rest) = (records.part(at: 0..<cut), records.part(at: cut..<records.count))
      #expect(rest.map(\.bytes) == Array(values[(1 + cut)...]))
      let joined = first + Records(Array(rest))
      #expect(
        joined.map(\.bytes) == Array(values[1...]) && joined.map(\.offset) == [1, 2, 3, 4, 5])
    }
  }

  @Test(arguments: [(0, 1), (29, 1), (30, 2), (44, 2), (45, 3), (1000, 4)])
  func aPageHasWhatFitsAndAtLeastOneRecord(limit: Int, count: Int) {
    let log = RecordLog()
    append((0..<4).map { value(numbered: $0, size: 10) }, to: log)
    #expect(log.records(at: 0..<4, within: limit, overhead: 5).count == count)
  }

  /// Its first and last bytes tell it from its neighbours, and its ends from its middle.
  private func value(numbered number: Int, size: Int) -> [UInt8] {
    var bytes = [UInt8](repeating: UInt8(number % 100), count: size)
    (bytes[0], bytes[size - 1]) = (UInt8(100 + number % 70), UInt8(170 + number % 70))
    return bytes
  }

  private func append(_ values: [[UInt8]], to log: RecordLog, evicted: Int = 0) {
    let batch = values.count == 1 ? ValueBatch(values[0]) : ValueBatch(values.map { $0[...] })
    log.append(
      Write(incarnation: 1, tail: log.tail, values: batch, time: .earliest, isDurable: true),
      firstSequence: UInt64(log.end + 1), evicted: evicted)
  }
}
