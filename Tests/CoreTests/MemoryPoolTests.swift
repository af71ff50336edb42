import Core
import TestSupport
import Testing

final class MemoryPoolTests {
  private let clock = VirtualClock()
  private let loop: Loop
  private let gauge = Gauge()
  private let pool: MemoryPool
  private var events: [String] = []

  init() {
    loop = clock.makeLoop()
    pool = MemoryPool(limit: 100, countedIn: gauge)
  }

  private func lease(_ name: String, of size: Int) -> MemoryLease {
    let lease = MemoryLease(from: pool, on: loop)
    lease.onStall = { [unowned self, unowned lease] in
      events.append("\(name) stalls")
      lease.release()
    }
    lease.reserve(size) { [unowned self] in events.append(name) }
    return lease
  }

  private func takeEvents(after interval: Interval = .zero) -> [String] {
    clock.advance(by: interval, running: [loop])
    clock.settle([loop])
    defer { events = [] }
    return events
  }

  @Test func oneUserAtATimeMayHaveMoreThanTheLimit() {
    let leases = ["a", "b", "c"].map { lease($0, of: 500) }
    #expect(takeEvents() == ["a"] && pool.waiting == 2)
    leases[0].release()
    #expect(takeEvents() == ["b"])
    leases[1].release()
    #expect(takeEvents() == ["c"] && pool.waiting == 0)
  }

  @Test func usersThatHaveAPartGoOnInTheOrderInWhichTheyBegan() {
    let leases = ["a", "b", "c", "d"].map { lease($0, of: 25) }
    _ = takeEvents()
    for index in [3, 2, 0, 1] {
      leases[index].reserve(200) { [unowned self] in events.append("\(index)") }
    }
    for index in [3, 0, 1, 2] {
      #expect(takeEvents() == ["\(index)"])
      leases[index].release()
    }
  }

  @Test func aUserThatLeavesTheLineIsNotCalledAndLetsTheNextIn() {
    let first = lease("a", of: 500)
    let second = lease("b", of: 500)
    let third = lease("c", of: 500)
    first.release()
    second.release()
    #expect(takeEvents() == ["a", "c"])
    third.release()
  }

  @Test func aSlowHolderGivesWayOnlyWhenOthersWait() {
    let slow = lease("slow", of: 500)
    #expect(takeEvents(after: .seconds(30)) == ["slow"])
    let other = lease("other", of: 10)
    #expect(takeEvents(after: .seconds(2)) == ["slow stalls", "other"])
    withExtendedLifetime((slow, other)) {}
  }

  @Test func aLineOfSlowHoldersGetsLessAndLessTime() {
    let slow = (0..<10).map { lease("\($0)", of: 500) }
    let last = lease("last", of: 10)
    #expect(takeEvents(after: .milliseconds(900)) == ["0"])
    #expect(takeEvents(after: .seconds(4)).contains("last"))
    withExtendedLifetime((slow, last)) {}
  }

  @Test func aHolderThatKeepsPaceOrHoldsLittleIsSpared() {
    let little = lease("little", of: 1)
    let fast = lease("fast", of: 500)
    let waiting = lease("waiting", of: 10)
    _ = takeEvents()
    for _ in 0..<20 {
      fast.didProgress(by: 1 << 20)
      #expect(takeEvents(after: .milliseconds(200)) == [])
    }
    withExtendedLifetime((little, waiting)) {}
  }

  @Test func onlyWhatIsHeldIsCounted() {
    let lease = lease("a", of: 90)
    lease.hold(30)
    #expect(gauge.value == 30)
    lease.release()
    #expect(gauge.value == 0)
  }
}
