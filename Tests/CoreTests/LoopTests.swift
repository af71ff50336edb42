import Core
import TestSupport
import Testing

struct LoopTests {
  final class Spinner: Job {
    let loop: Loop
    var isScheduled = false
    var runs = 0

    init(on loop: Loop) { self.loop = loop }

    func run() {
      runs += 1
      loop.schedule(self)
    }
  }

  let clock = VirtualClock()

  @Test func timersFireByDeadlineAndThenInTheOrderTheyWereSet() {
    let loop = clock.makeLoop()
    var fired: [Int] = []
    let timers = (0..<4).map { number in Timer(on: loop) { fired.append(number) } }
    for (number, seconds) in [(0, 2), (1, 1), (2, 2), (3, 1), (0, 2)] {
      timers[number].set(after: .seconds(seconds))
    }
    timers[3].cancel()
    clock.advance(by: .seconds(2), running: [loop])
    #expect(fired == [1, 2, 0])
  }

  @Test func jobsThatNeverEndShareATurnThatDoes() {
    let loop = clock.makeLoop()
    let spinners = [Spinner(on: loop), Spinner(on: loop)]
    for spinner in spinners + spinners { loop.schedule(spinner) }
    loop.runPass()
    #expect(spinners[0].runs > 0 && spinners[0].runs == spinners[1].runs)
  }

  @Test func mailWakesALoopOnceAndOnlyWhileItSleeps() {
    let wakes = Locked(0)
    let mailbox = Mailbox { wakes.withLock { $0 += 1 } }
    mailbox.post {}
    #expect(!mailbox.fallAsleep())
    mailbox.deliver()
    #expect(mailbox.fallAsleep())
    mailbox.post {}
    mailbox.post {}
    #expect(wakes.withLock { $0 } == 1)
  }

  @Test func aLoopThatWokeByItselfGetsItsMailWithoutBeingWoken() {
    let wakes = Locked(0)
    let runs = Locked(0)
    let mailbox = Mailbox { wakes.withLock { $0 += 1 } }
    #expect(mailbox.fallAsleep())
    mailbox.wakeUp()
    mailbox.post { runs.withLock { $0 += 1 } }
    #expect(!mailbox.fallAsleep())
    mailbox.deliver()
    #expect(wakes.withLock { $0 } == 0 && runs.withLock { $0 } == 1)
  }
}
