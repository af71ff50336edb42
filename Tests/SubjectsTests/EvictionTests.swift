import Core
import Log
import Testing

@testable import Subjects

struct EvictionTests {
  @Test func theLargestLogsShrinkAndSmallOnesLoseNothing() throws {
    let bench = Bench { $0.memory = 100_000 }
    try bench.publish("1", to: "small")
    for _ in 0..<200 {
      for subject in ["a", "b"] {
        try bench.publish(String(repeating: "1", count: 1000), to: subject)
      }
      #expect(bench.port.directory.metrics.memoryBytes <= 100_000)
    }
    #expect(try bench.status(of: "small")?.retained == 1)
    for subject in ["a", "b"] { #expect(try #require(try bench.status(of: subject)).retained > 35) }
  }

  @Test func amongManyEqualLogsOnlyAFewGo() throws {
    let bench = Bench { $0.memory = 5000 * (RecordLog.overhead + 1) }
    for number in 0...5000 { try bench.publish("1", to: "s.\(number)") }
    let kept = try (0...5000).count { try bench.status(of: "s.\($0)")?.retained == 1 }
    #expect((3900...5000).contains(kept))
  }

  @Test func theLogsMakeRoomForWhatOthersHold() throws {
    let bench = Bench { $0.memory = 100_000 }
    for _ in 0..<80 { try bench.publish(String(repeating: "1", count: 1000), to: "s") }
    bench.port.hub.memory[.bodies].add(50_000)
    bench.wait(.zero)
    #expect((40_000...50_000).contains(bench.port.directory.metrics.memoryBytes))
  }
}
