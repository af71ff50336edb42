import Core
import Log
import TestSupport
import Testing

struct KeyedStateTests {
  @Test(arguments: 1...5)
  func theStoreKeepsWhatMemoryWould(seed: Int) throws {
    var random = SeededRandom(seed: seed)
    let bench = try Bench()
    var expected = KeyedState()
    for step in 0..<100 {
      let names = ["a", "1", "it's"]
      let key = StateKey(
        owner: random.pick(names), section: random.pick(names), name: random.pick(names))
      let edit: StateEdit =
        switch random.number(in: 1...20) {
        case 1: .removeOwner(key.owner)
        case 2: .removeSection(key.section, owner: key.owner)
        case 3...5: .remove(key)
        case 6...10: .setJSON(key, Array("[\(step)]".utf8))
        default: .setBytes(key, random.pick([[], [0, 255, UInt8(step)]]))
        }
      expected.apply(edit)
      var extras = Extras()
      extras.state = [edit]
      let write = Write(
        incarnation: Bench.incarnation, tail: Mark(), values: ValueBatch(), time: .earliest,
        isDurable: true, extras: extras)
      try bench.commit { commit in
        if step.isMultiple(of: 2) { commit.writes = [write] } else { commit.edits.state = [edit] }
      }
    }
    #expect(try Bench(in: ScratchFolder(copying: bench.folder)).contents.state == expected)
    #expect(!expected.owners.isEmpty)
  }
}
