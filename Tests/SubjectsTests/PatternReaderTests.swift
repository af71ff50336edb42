import Core
import Log
import TestSupport
import Testing

@testable import Subjects

struct PatternReaderTests {
  private func cursorCount(of reader: any Reader) throws -> Int {
    try #require(reader as? MergedReader).cursors.cursorCount
  }

  @Test func anIdleReaderHasNoCursorsButCountsAsASubscriber() throws {
    let bench = Bench { $0.cursorsPerReader = 0 }
    for number in 0..<500 { try bench.publish("0", to: "d.\(number)") }
    let reader = try bench.read("d.*")
    #expect(try cursorCount(of: reader) == 0)
    bench.wait(.hours(25))
    #expect(try bench.status(of: "d.7")?.subscribers == 1)

    for subject in ["d.499", "d.0", "d.new", "d.0"] { try bench.publish("1", to: subject) }
    #expect(bench.drain(reader) == ["d.499=1", "d.0=1", "d.new=1", "d.0=1"])
    #expect(try cursorCount(of: reader) == 0)
    reader.close()
    for subject in ["d.7", "d.0", "d.new"] {
      #expect(try bench.status(of: subject)?.subscribers == 0)
    }
  }

  @Test func aPausedReaderKeepsOnlyOffsetsAndThenReadsInOrder() throws {
    let bench = Bench { $0.cursorsPerReader = 4 }
    let reader = try bench.read("d.*")
    var random = SeededRandom(seed: 1)
    var published: [String] = []
    for value in 0..<1000 {
      let subject = "d.\(random.number(in: 1...200))"
      try bench.publish("\(value)", to: subject)
      published.append("\(subject)=\(value)")
      reader.trimWithoutDemand()
    }
    #expect(try cursorCount(of: reader) <= 6)
    #expect(reader.lag == 1000)
    #expect(bench.port.views.lag.total == 1000)
    #expect(bench.drain(reader) == published)
  }

  @Test func aReaderAtRestStillBlocksAProducer() throws {
    let bench = Bench { $0.cursorsPerReader = 0 }
    try bench.define("q.*") {
      $0.whenFull = .block
      $0.retention.values = 1
    }
    try bench.publish("0", to: "q.a")
    let reader = try bench.read("q.*")
    for value in ["1", "2", "3"] { try bench.publish(value, to: "q.a") }
    #expect(try bench.status(of: "q.a")?.blocked == 2)
    #expect(bench.drain(reader) == ["q.a=1", "q.a=2", "q.a=3"])
  }

  @Test func whenMemoryIsShortOnlyTheReaderThatIsFarBehindFails() throws {
    let bench = Bench { $0.memory = 1 << 20 }
    for number in 0..<3000 { try bench.publish("0", to: "d.\(number)") }
    let idle = try bench.read("d.*")
    bench.port.hub.memory[.durableRuns].add(1 << 20)
    let behind = try bench.read("d.*", options: ReadOptions(from: .start))
    bench.settle()
    #expect(bench.drain(behind) == ["limit"])
    #expect(bench.port.hub.memory[.bookkeeping].value == 0)
    try bench.publish("1", to: "d.5")
    #expect(bench.drain(idle) == ["d.5=1"])
  }
}
