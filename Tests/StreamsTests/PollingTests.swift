import Core
import Streams
import Testing

/// Demand, the budget and alarms.
struct PollingTests {
  private let environment = BareEnvironment()

  @Test func aValueNeedsDemandAndTheEndingDoesNot() {
    let driver = Driver(in: environment) { _ in Counter(limit: 2) }
    #expect(driver.poll(demand: false) == "pending")
    #expect(driver.poll(times: 2) == ["0", "1"])
    #expect(driver.poll(demand: false) == "finished")
    #expect(driver.poll() == "pending")
  }

  @Test func anIdleStageIsPolledOnlyWhenItsDemandChanges() {
    var polls = 0
    let driver = Driver(in: environment) { context in
      var ticker = Ticker(every: .seconds(1), in: context)
      ticker.onPoll = { polls += 1 }
      return ticker
    }
    _ = driver.poll(times: 3)
    #expect(polls == 1)
    _ = driver.poll(demand: false)
    #expect(polls == 2)
  }

  @Test func aRunYieldsWhenItsBudgetIsSpentAndLosesNothing() {
    let driver = Driver(in: environment, budget: 1000) { _ in Counter(limit: 3, stepsPerValue: 600)
    }
    #expect(driver.poll(times: 3) == ["0", "1", "yielded"])
    #expect(driver.run.hasYielded)
    #expect(driver.poll(times: 2) == ["2", "finished"])
    #expect(!driver.run.hasYielded && driver.wakes == 0)
  }

  @Test func anAlarmWakesOnceAndMissedFiringsCountAsOne() {
    let driver = Driver(in: environment) { Ticker(every: .seconds(1), in: $0) }
    #expect(driver.poll() == "pending")
    environment.advance(by: .milliseconds(3500))
    #expect(driver.wakes == 1)
    #expect(driver.poll(times: 2) == ["3500", "pending"])
    environment.advance(by: .milliseconds(500))
    #expect(driver.poll() == "4000")
  }

  @Test func cancellingReleasesAlarmsAndMemory() {
    let driver = Driver(in: environment) { Ticker(every: .seconds(1), in: $0) }
    #expect(driver.run.hasTimers)
    driver.run.cancel()
    #expect(environment.loop.nextDeadline == nil && driver.run.footprint == 0)
  }

  /// The loop goes on while a long poll is interrupted.
  @Test func anAlarmThatIsDueDuringAPollFiresAfterIt() {
    var interruption: Interval? = .seconds(1)
    let driver = Driver(in: environment) { [environment] context in
      var ticker = Ticker(every: .seconds(1), in: context)
      ticker.onPoll = { if let pause = interruption.take() { environment.advance(by: pause) } }
      return ticker
    }
    #expect(driver.poll() == "pending")
    #expect(driver.wakes == 0)
    environment.advance(by: .zero)
    #expect(driver.wakes == 1)
    #expect(driver.poll() == "1000")
  }
}
