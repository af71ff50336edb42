import Foundation
import Testing

/// Whole runs of the broker from a seed: publishers, demand, stalls, disconnects, resumes and crashes on
/// several loops, against a store that delays and fails. `Auditor` holds each to the promises.
///
/// `WEIR_SEEDS=7` replays one seed, and `WEIR_SEEDS=1-50000` runs many.
struct PromiseTests {
  @Test func everyRunKeepsThePromises() throws {
    let seeds = try chosenSeeds(usually: 1...250)
    var seen: Set<String> = []
    for seed in seeds {
      let simulation = try Simulation(seed: seed)
      try simulation.run(steps: 500)
      try #require(simulation.faults.isEmpty, "WEIR_SEEDS=\(seed): \(simulation.faults[0])")
      seen.formUnion(simulation.situations)
    }
    guard seeds.count >= 250 else { return }
    let wanted = [
      "value", "gap", "unknown gap", "reset", "end", "overflow", "resume", "full", "unavailable",
      "completed", "replayed", "read back", "search", "crash",
    ]
    #expect(Set(wanted).subtracting(seen) == [], "the runs never got into these situations")
  }
}
