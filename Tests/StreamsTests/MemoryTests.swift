import Core
import Streams
import Testing

struct MemoryTests {
  private let account = MemoryAccount()
  private let cold: BareEnvironment
  private let durable: BareEnvironment

  /// One run may hold 10 MiB, and all together 12.
  init() {
    cold = BareEnvironment(memory: account)
    durable = BareEnvironment(memory: account, isDurable: true)
    for environment in [cold, durable] {
      environment.limits.runMemory = 10 << 20
      environment.limits.memory = 16 << 20
    }
  }

  private func start(holding mebibytes: Int, in environment: BareEnvironment) -> Driver {
    Driver(in: environment) { _ in Ballast(footprint: mebibytes << 20) }
  }

  /// Polls each run, delivers what the account asks of them, and polls each again.
  private func outcomes(of drivers: [Driver]) -> [String] {
    for driver in drivers { #expect(driver.poll() == "pending") }
    cold.advance(by: .zero)
    durable.advance(by: .zero)
    return drivers.map { $0.poll() }
  }

  @Test func aColdRunFailsOverItsOwnLimit() {
    #expect(start(holding: 11, in: cold).poll() == "failed: limit")
    #expect(account.total == 0)
  }

  @Test func aDurableRunStallsOverItsOwnLimitAndKeepsItsState() {
    let driver = start(holding: 11, in: durable)
    #expect(driver.poll(times: 2) == ["stalled: limit", "pending"])
    #expect(driver.run.footprint > 11 << 20)
  }

  @Test func theLargestColdRunIsReclaimedWhicheverGrewLast() {
    let drivers = [2, 6, 1, 3].map { start(holding: $0, in: cold) }
    #expect(outcomes(of: drivers) == ["pending", "failed: limit", "pending", "pending"])
    #expect(drivers.map(\.wakes) == [0, 1, 0, 0])
    #expect(account.total < cold.limits.allRunsMemory)
  }

  @Test(arguments: [false, true]) func aDurableRunIsNeverReclaimed(growsLast: Bool) {
    let largest = start(holding: 8, in: durable)
    let others = [3, 1].map { start(holding: $0, in: cold) }
    if growsLast {
      #expect(outcomes(of: others + [largest]) == ["failed: limit", "pending", "pending"])
    } else {
      #expect(outcomes(of: [largest] + others) == ["pending", "failed: limit", "pending"])
    }
    #expect(largest.run.footprint > 8 << 20)
  }
}
