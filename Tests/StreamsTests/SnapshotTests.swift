import Core
import Streams
import Testing

struct SnapshotTests {
  private let environment = BareEnvironment()

  private func hoard(of count: Int) -> Driver {
    let driver = Driver(in: environment) { Hoard(count: count, in: $0) }
    _ = driver.poll(demand: false)
    return driver
  }

  private func restoreHoard(of count: Int, from snapshot: Snapshot) throws(SnapshotError) -> Driver
  {
    try Driver(in: environment, restoring: snapshot) { Hoard(count: count, in: $0) }
  }

  @Test func aShortQueueIsSavedInTheRoot() throws {
    let driver = hoard(of: 3)
    #expect(driver.poll() == "0")
    let snapshot = driver.run.saveChanges()
    #expect(Set(snapshot.parts.keys) == [0])
    #expect(try restoreHoard(of: 3, from: snapshot).poll(times: 3) == ["1", "2", "finished"])
  }

  @Test func onlyThePartsThatChangedAreSavedAgain() throws {
    let driver = hoard(of: 160)
    var parts = driver.run.saveChanges().parts
    #expect(parts[1]?.count == 10)
    #expect(driver.run.saveChanges().parts == [1: [:]])

    _ = driver.poll(times: 17)
    _ = driver.run.saveAll()
    let changes = driver.run.saveChanges()
    #expect(changes.parts[1]?.mapValues { $0 != nil } == [0: false, 1: true])
    for (part, bytes) in changes.parts[1] ?? [:] { parts[1]?[part] = bytes.map(Optional.some) }
    let restored = try restoreHoard(of: 160, from: Snapshot(bytes: changes.bytes, parts: parts))
    #expect(restored.poll(times: 144) == (17..<160).map(String.init) + ["finished"])
  }

  @Test func thePartsOfAStageThatHasEndedAreDroppedOnce() {
    let driver = hoard(of: 160)
    _ = driver.run.saveChanges()
    #expect(driver.poll(times: 161).last == "finished")
    #expect(driver.run.saveChanges().droppedPartSets == [1])
    #expect(driver.run.saveChanges().droppedPartSets == [])
  }

  @Test func aRestoredAlarmHasAsLongToGoAsItHad() throws {
    let driver = Driver(in: environment) { Ticker(every: .seconds(1), in: $0) }
    environment.advance(by: .milliseconds(400))
    let later = BareEnvironment()
    later.advance(by: .hours(1))
    let restored = try Driver(in: later, restoring: driver.run.saveAll()) {
      Ticker(every: .seconds(1), in: $0)
    }
    later.advance(by: .milliseconds(599))
    #expect(restored.poll() == "pending")
    later.advance(by: .milliseconds(1))
    #expect(restored.poll() == "1000")
  }

  @Test func damageToTheRootOrToAPartIsRefused() throws {
    let saved = hoard(of: 48).run.saveChanges()
    let part = try #require(saved.parts[1]?[1] ?? nil)
    func flippingEachByte(of bytes: [UInt8]) -> [[UInt8]] {
      bytes.indices.map { index in
        var changed = bytes
        changed[index] ^= 4
        return changed
      }
    }
    var damaged = flippingEachByte(of: saved.bytes).map { Snapshot(bytes: $0, parts: saved.parts) }
    for replacement in flippingEachByte(of: part) as [[UInt8]?] + [nil] {
      var parts = saved.parts
      parts[1]?[1] = replacement.map(Optional.some)
      damaged.append(Snapshot(bytes: saved.bytes, parts: parts))
    }
    for snapshot in damaged {
      #expect(throws: SnapshotError.damaged) { try restoreHoard(of: 48, from: snapshot) }
    }
  }
}
