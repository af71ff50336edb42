import Core
import Log
import Testing

struct FoldedTombstonesTests {
  private var forgotten = FoldedTombstones()

  private mutating func forget(_ text: String, at sequence: UInt64) throws {
    forgotten.add(
      Tombstone(name: try #require(Name(text)), sequence: sequence, deletionSequence: sequence))
  }

  private func mayInclude(_ pattern: String, after sequence: UInt64) throws -> Bool {
    forgotten.mayInclude(try #require(NamePattern(pattern)), after: sequence)
  }

  @Test mutating func manyNamesOfOneShapeBecomeOnePatternThatSparesOthers() throws {
    try forget("sales.north", at: 1)
    for number in 2...5000 { try forget("job.\(number)", at: UInt64(number)) }
    #expect(forgotten.patterns.count == 2)
    #expect(try mayInclude("job.17", after: 4999) && !mayInclude("job.*", after: 5000))
    #expect(try mayInclude("sales.*", after: 0) && !mayInclude("sales.*", after: 1))
    #expect(try !mayInclude("rooms.**", after: 0))
  }

  @Test mutating func noNameIsLostHoweverTheNamesDiffer() throws {
    let names = (1...1500).map { number in
      (0...number % 4).map { "s\(number * ($0 + 7) % 997)" }.joined(separator: ".")
    }
    for (sequence, name) in zip(1..., names) { try forget(name, at: UInt64(sequence)) }
    forgotten = FoldedTombstones(forgotten.patterns)
    #expect(forgotten.patterns.count <= 256)
    for (sequence, name) in zip(1..., names) {
      #expect(try mayInclude(name, after: UInt64(sequence - 1)))
    }
  }
}
