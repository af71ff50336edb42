import Core
import TestSupport
import Testing

struct PacerTests {
  private let clock = VirtualClock()

  private func startTimes(ofWorkTaking duration: Interval, count: Int) -> [Int] {
    let loop = clock.makeLoop()
    let pacer = Pacer(on: loop)
    var starts: [Int] = []
    for _ in 0..<count {
      pacer.perform { [clock] in
        starts.append(clock.now.nanoseconds / 1_000_000)
        clock.move(to: clock.now + duration)
      }
    }
    withExtendedLifetime(pacer) { clock.advance(by: .seconds(10), running: [loop]) }
    return starts
  }

  @Test func quickWorkNeverWaits() {
    #expect(startTimes(ofWorkTaking: .milliseconds(1), count: 10) == Array(0..<10))
  }

  @Test func slowWorkLeavesTwoThirdsOfTheTimeFree() {
    #expect(startTimes(ofWorkTaking: .milliseconds(40), count: 4) == [0, 120, 240, 360])
  }
}
