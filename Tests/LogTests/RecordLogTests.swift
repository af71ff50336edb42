import Core
import Log
import TestSupport
import Testing

struct RecordLogTests {
  /// Searches and sums are checked against plain arrays, through appends, shedding and eviction.
  @Test(arguments: 1...20) func agreesWithAnArray(seed: Int) {
    var random = SeededRandom(seed: seed)
    let log = RecordLog()
    var all: [(size: Int, sequence: UInt64, time: Timestamp)] = []
    for round in 0..<100 {
      let sizes = (0..<random.number(in: 1...6)).map { _ in random.number(in: 1...30) }
      let (first, time) = (UInt64(round * 10 + 1), Timestamp(microseconds: round / 3))
      let values = ValueBatch(sizes.map { ArraySlice(repeating: 49, count: $0) })
      log.append(
        Write(
          life: 1, offset: log.end, values: values, ending: nil, time: time, hops: 0,
          isDurable: true),
        firstSequence: first, skipped: random.chance(oneIn: 30) ? sizes.count - 1 : 0)
      all += sizes.enumerated().map { ($1, first + UInt64($0), time) }
      if random.chance(oneIn: 9) { log.shed(before: random.number(in: log.start...log.end)) }
      if random.chance(oneIn: 9) { log.evict(before: random.number(in: log.start...log.end)) }

      let retained = log.start..<log.end
      func bytes(from offset: Int) -> Int { all[offset...].reduce(0) { $0 + $1.size } }
      #expect(log.end == all.count && log.bytes(from: log.start) == bytes(from: log.start))
      #expect(
        retained.map { log[$0].bytes.count }
          == retained.map { $0 < log.residentStart ? 0 : all[$0].size })

      let sequence = UInt64(random.number(in: 0...round * 10 + 9))
      let next = all.firstIndex { $0.sequence > sequence } ?? all.count
      #expect(log.offset(after: sequence) == (next < log.start ? nil : next))
      let since = Timestamp(microseconds: random.number(in: 0...round / 3 + 1))
      #expect(log.offset(since: since) == retained.first { all[$0].time >= since } ?? log.end)

      var retention = Retention()
      (retention.values, retention.bytes) = (random.number(in: 1...20), random.number(in: 1...300))
      let kept = retained.first {
        log.end - $0 <= retention.values && bytes(from: $0) <= retention.bytes
      }
      #expect(log.offset(keeping: retention) == kept ?? max(log.start, log.end - 1))
    }
  }
}
