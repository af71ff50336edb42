import Core
import JSON

/// The shape of a definition, with its parameters filled in and the cold pipelines that it names
/// expanded in place.
///
/// A snapshot holds the outline of its run. That is enough to continue under another definition, so
/// an edit needs neither the old definition nor the process that ran it.
struct Outline: Sendable {
  /// Identifies a chain.
  struct Position: Hashable, Sendable {
    static let main = Self(parent: nil, chain: 0)

    /// The id of the stage that it is an input of, or `nil` for the main chain.
    let parent: Int?
    /// Its index among that step's chains.
    let chain: Int
  }

  /// A source or an operator.
  struct Step: Sendable {
    let stageID: Int
    let position: Position
    /// A `try` twin has the name of the plain operator.
    let name: String
    let statefulness: Statefulness
    /// The values of its `Catalogued.definingMembers`.
    let definingArguments: JSON
    /// The name or pattern that it reads if it is a source of a log, and otherwise null.
    let log: JSON
    /// A hash of all its members but the publishers.
    let arguments: UInt64
    /// Its place in the definition of `pipeline`, or else in the run's own.
    let pointer: String
    let pipeline: Name?

    /// What it reads, if it is a `subject` source whose name is not computed.
    var pattern: NamePattern? {
      name == SubjectSource.entry.name ? log.string.flatMap(NamePattern.init) : nil
    }

    /// Whether both are sources that may read the same values.
    func overlaps(_ other: Self) -> Bool {
      guard name == other.name, !log.isNull else { return false }
      guard let pattern, let theirs = other.pattern else { return log == other.log }
      return pattern.overlaps(theirs)
    }
  }

  /// In the order in which they are written.
  private(set) var steps: [Step] = []
  private var chains: [Position: [Step]] = [:]

  init() {}

  var mainChain: [Step] { chains[.main] ?? [] }

  /// The inputs of a step, other than its upstream. Each begins with its source.
  func chains(of step: Step) -> [[Step]] {
    var found: [[Step]] = []
    while let chain = chains[Position(parent: step.stageID, chain: found.count)] {
      found.append(chain)
    }
    return found
  }

  /// The sources that are subscribed to once for the whole run, rather than for each value or
  /// group.
  var topLevelSources: [Step] {
    var sources: [Step] = []
    var pending = [mainChain]
    while let chain = pending.popLast() {
      sources += chain.prefix(1)
      pending += chain.filter { $0.statefulness != .stateWithInnerPublishers }.flatMap(chains(of:))
    }
    return sources
  }

  mutating func append(_ step: Step) {
    steps.append(step)
    chains[step.position, default: []].append(step)
  }
}

// The stored form is a JSON array of steps, each an array of its fields.
extension Outline {
  init?(stored: [UInt8]) {
    self.init()
    for row in JSON(minified: stored).array ?? [] {
      guard let row = row.array, row.count == 10, let stageID = row[0].int, let chain = row[2].int,
        let name = row[3].string, let statefulness = row[4].string.flatMap(Statefulness.init),
        let arguments = row[7].string.flatMap({ UInt64($0) }), let pointer = row[8].string
      else { return nil }
      append(
        Step(
          stageID: stageID, position: Position(parent: row[1].int, chain: chain), name: name,
          statefulness: statefulness, definingArguments: row[5], log: row[6], arguments: arguments,
          pointer: pointer, pipeline: row[9].string.flatMap(Name.init)))
    }
    guard !mainChain.isEmpty else { return nil }
  }

  var stored: [UInt8] {
    let rows = steps.map { step -> JSON in
      [
        JSON(step.stageID), step.position.parent.map { JSON($0) } ?? .null,
        JSON(step.position.chain),
        .string(step.name), .string(step.statefulness.rawValue), step.definingArguments, step.log,
        .string(String(step.arguments)), .string(step.pointer),
        step.pipeline.map { .string($0.description) } ?? .null,
      ]
    }
    return JSON.array(rows).encoded
  }
}
