import Core
import TestSupport
import Testing

struct TurnSchedulerTests {
  private let clock = VirtualClock()
  private let loop: Loop
  private let scheduler: TurnScheduler

  init() {
    loop = clock.makeLoop()
    scheduler = TurnScheduler(on: loop)
  }

  /// Work that takes this many slices, and reports each.
  private func work(slices: Int, each report: @escaping () -> Void = {})
    -> TurnScheduler.Participant.Work
  {
    { [clock] in
      for _ in 0..<slices {
        report()
        clock.move(to: clock.now + TurnScheduler.slice)
        Fiber.suspendIfDue()
      }
      return slices * 10_000
    }
  }

  @Test func shortWorkIsDoneAtOnce() {
    let participant = TurnScheduler.Participant(of: scheduler)
    for _ in 0..<10 { #expect(participant.take({ 10 }, later: { Issue.record("It was put off") })) }
  }

  @Test func aPassOfTheLoopTakesOneSliceHoweverManyRunAway() {
    var finished = 0
    let participants = (0..<100).map { _ in TurnScheduler.Participant(of: scheduler) }
    for each in participants { #expect(!each.take(work(slices: 50)) { finished += 1 }) }
    while finished < 100 {
      let before = clock.now
      #expect(TurnScheduler.Participant(of: scheduler).take({ 10 }, later: {}))
      loop.runPass()
      #expect(clock.now - before <= TurnScheduler.slice)
    }
  }

  @Test func onlyTwoVeryLongTurnsGoOnAtATime() {
    var slices = [Int](repeating: 0, count: 10)
    for index in slices.indices {
      _ = TurnScheduler.Participant(of: scheduler)
        .take(work(slices: 100) { slices[index] += 1 }, later: {})
    }
    for _ in 0..<150 { loop.runPass() }
    #expect(slices.count { $0 > 4 } == 2)
    clock.settle([loop])
    #expect(slices.allSatisfy { $0 == 100 })
  }

  @Test func afterALongTurnTheNextFewAreQueued() {
    let participant = TurnScheduler.Participant(of: scheduler)
    _ = participant.take(work(slices: 2), later: {})
    let immediate = (0..<6).map { _ in
      clock.settle([loop])
      return participant.take({ 10 }, later: {})
    }
    #expect(immediate == [false, false, false, false, true, true])
  }

  @Test func settlingFinishesATurnThatHasBegunAndDropsOneThatHasNot() {
    let participant = TurnScheduler.Participant(of: scheduler)
    var slices = 0
    for _ in 0..<2 {
      _ = participant.take(work(slices: 20) { slices += 1 }, later: { Issue.record("It went on") })
      participant.finishOrDropTurn()
      clock.settle([loop])
      #expect(slices == 20 && !participant.isBusy)
    }
  }

  @Test func aCancelledTurnThatHasBegunEndsInItsOwnTime() {
    let participant = TurnScheduler.Participant(of: scheduler)
    var isCancelled = false
    _ = participant.take(work(slices: 20), later: { Issue.record("It was not cancelled") })
    participant.cancel { isCancelled = true }
    #expect(!isCancelled)
    clock.settle([loop])
    #expect(isCancelled)
  }

  @Test func workThatHoldsALockIsNotSuspended() {
    let long = work(slices: 20)
    #expect(
      TurnScheduler.Participant(of: scheduler).take({ Fiber.withoutSuspending(long) }, later: {}))
  }
}
