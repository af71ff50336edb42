import Core
import Log
import TestSupport
import Testing

@testable import SQLiteStore

struct RecordTests {
  @Test(arguments: 1...8) func readsAndSearchesAgreeWithAnArray(seed: Int) throws {
    var random = SeededRandom(seed: seed)
    let bench = try Bench()
    for second in 0..<30 {
      let (count, size) = random.pick([(1, 5), (3, 50), (4, 40_000), (1500, 3)])
      try bench.append((0..<count).map { _ in digits(random.number(in: 1...size)) }, at: second)
    }
    let (marks, head) = (bench.marks, random.number(in: 0...bench.values.count / 2))
    try bench.shed(before: head)
    let stamps = zip(marks, marks.dropFirst()).map {
      $0.stamp(sequence: $1.sequence, time: $1.time)
    }

    for _ in 0..<40 {
      let first = random.number(in: head...stamps.count - 1)
      let offsets = first..<random.number(in: first + 1...stamps.count)
      let bytes = random.pick([0, 100, 50_000])
      let excerpt = try bench.read(offsets, bytes: bytes)
      let fitting = offsets.prefix {
        $0 == first || marks[$0 + 1].bytes - marks[first].bytes <= bytes
      }
      #expect(excerpt.start == marks[first])
      #expect(excerpt.records.map(\.bytes) == fitting.map { bench.values[$0] })
      #expect(excerpt.records.map(\.sequence) == fitting.map { stamps[$0].sequence })

      let target = random.pick(stamps)
      let threshold = random.pick([
        Threshold(offset: target.offset), Threshold(sequence: target.sequence),
        Threshold(time: target.time),
      ])
      let found = offsets.first { threshold.isReached(by: stamps[$0]) }
      #expect(
        try bench.find(threshold, in: offsets)
          == LookupResult(
            mark: marks[found ?? offsets.upperBound], record: found.map { stamps[$0] }))
    }
  }

  @Test func aDamagedChunkIsReportedOnceAndPassedOver() throws {
    let bench = try Bench()
    for size in 1...3 { try bench.append([digits(size), digits(size)]) }
    try bench.execute("UPDATE chunks SET data = replace(data, '1', '2') WHERE end_offset = 4")
    #expect(try bench.read(0..<6).records.map(\.offset) == [0, 1])
    let missing = try bench.read(2..<6)
    #expect(missing.start.offset == 4 && missing.records.isEmpty)
    #expect(try bench.read(4..<6).records.count == 2)
    #expect(bench.log.withLock { $0.count } == 1)
  }

  @Test func anyTwoFlippedBitsChangeTheChecksum() {
    let bytes = digits(24)
    func checksum(flipping bits: Int...) -> UInt64 {
      var damaged = bytes
      for bit in bits { damaged[bit / 8] ^= 1 << (bit % 8) }
      return Chunk.checksum(stamps: Array(damaged[..<4]), data: Array(damaged[4...]))
    }
    let bits = 0..<bytes.count * 8
    let unnoticed = bits.flatMap { first in
      (first + 1..<bits.upperBound).filter { checksum(flipping: first, $0) == checksum() }
    }
    #expect(unnoticed == [])
  }

  @Test func damagedStampsNeverTrap() {
    var random = SeededRandom(seed: 1)
    let chunk = Chunk(after: Mark())
    for number in 1...20 {
      let value = digits(number)
      chunk.append(
        value.span, sequence: UInt64(number * number),
        time: .init(microseconds: number / 3),
        provenance: Provenance(hops: number / 7))
    }
    #expect(
      ChunkIndex(chunk.stamps, end: chunk.end)?.record(at: 19, in: chunk.data).provenance.hops == 2)
    for _ in 0..<3000 {
      var stamps = chunk.stamps
      stamps[random.number(in: 0...stamps.count - 1)] = random.pick([0, 1, 127, 128, 255])
      guard let index = ChunkIndex(stamps, end: chunk.end), index.dataSize == chunk.data.count
      else {
        continue
      }
      #expect(index.offsets.allSatisfy { !index.record(at: $0, in: chunk.data).bytes.isEmpty })
    }
  }

  @Test func aLargeDeletionIsSpreadOverCommitsAndShrinksTheFile() throws {
    let bench = try Bench()
    for _ in 0..<2500 { try bench.append([digits(400)]) }
    #expect(try bench.commit { $0.edits.removedLogs = [Bench.incarnation] }.hasBacklog)
    let reopened = try Bench(in: ScratchFolder(copying: bench.folder))
    while try reopened.commit(at: 5, { $0.includesUpkeep = true }).hasBacklog {}
    #expect(try reopened.folder.files().values.joined().count < 128 << 10)
  }

  @Test func noSequenceOrLifeIsGivenOutAgainAfterACrash() throws {
    let bench = try Bench()
    let volatile = Write(
      incarnation: 9, tail: Mark(), values: ValueBatch([1]), time: .earliest, isDurable: false)
    let last = try bench.commit { $0.writes = [volatile] }.firstSequence
    let reopened = try Bench(in: ScratchFolder(copying: bench.folder))
    #expect(try reopened.commit { $0.writes = [volatile] }.firstSequence > last)
    #expect(reopened.contents.lastIncarnation >= 9)
  }
}
