import Core
import Log
import TestSupport
import Testing

struct RecordLogTests {
  /// Marks and searches are checked against a plain array, through appends, shedding and eviction.
  @Test(arguments: 1...20) func agreesWithAnArray(seed: Int) {
    var random = SeededRandom(seed: seed)
    let log = RecordLog()
    var (marks, stamps) = ([Mark()], [Stamp]())
    for round in 0..<100 {
      let sizes = (0..<random.number(in: 1...6)).map { _ in random.number(in: 1...30) }
      let (first, time) = (UInt64(round * 10 + 1), Timestamp(microseconds: round / 3))
      let values = ValueBatch(sizes.map { ArraySlice(repeating: 49, count: $0) })
      log.append(
        Write(incarnation: 1, tail: log.tail, values: values, time: time, isDurable: true),
        firstSequence: first, shed: random.chance(oneIn: 30) ? sizes.count - 1 : 0,
        evicted: random.chance(oneIn: 20) ? sizes.count : 0)
      for (index, size) in sizes.enumerated() {
        stamps.append(marks[stamps.count].stamp(sequence: first + UInt64(index), time: time))
        marks.append(stamps[stamps.count - 1].mark(afterBytes: size))
      }
      let chosen = random.number(in: log.start...log.end)
      switch random.number(in: 0...9) {
      case 0: log.shed(before: LookupResult(mark: marks[chosen], record: stamps[chosen...].first))
      case 1: log.evict(before: chosen)
      default: break
      }

      #expect(log.head == marks[log.start] && log.tail == marks.last)
      for offset in log.residentStart..<log.end {
        #expect(log.mark(atOrBefore: offset) == marks[offset])
        #expect(
          log.records(at: offset..<offset + 1).bytes.count == marks[offset + 1].bytes
            - marks[offset].bytes)
      }
      for offset in log.start..<log.end {
        #expect(log.stamp(atLeast: offset).sequence <= stamps[offset].sequence)
        #expect(log.stamp(atLeast: offset).time <= stamps[offset].time)
      }

      var threshold = Threshold()
      switch random.number(in: 0...3) {
      case 0: threshold.offset = random.number(in: 0...log.end)
      case 1: threshold.sequence = UInt64(random.number(in: 0...round * 10 + 9))
      case 2: threshold.time = Timestamp(microseconds: random.number(in: 0...round / 3 + 1))
      default: threshold.bytesBefore = random.number(in: 0...log.tail.bytes)
      }
      let expected = stamps[log.start...].firstIndex(where: threshold.isReached) ?? log.end
      if let offset = log.offset(reaching: threshold) {
        #expect(offset == expected)
      } else {
        #expect(expected <= log.residentStart && log.start < log.residentStart)
      }
    }
  }
}
