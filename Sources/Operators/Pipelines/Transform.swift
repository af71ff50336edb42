import Core
import JSON
package import Signals
package import Streams

/// A stateless pipeline with its arguments, as a function of one published value.
///
/// It belongs to the loop of the environment that it was made in.
package final class Transform {
  /// One thing that the pipeline emits for a value.
  package enum Output: Hashable, Sendable {
    case value([UInt8])
    case warning(StreamError)
    /// The stream fails. Nothing follows.
    case failure(StreamError)
  }

  /// A `subject` source, and the stage that its values go to. It is a class, so that
  /// looking at it copies nothing.
  final class Branch {
    let query: SubjectQuery
    let source: SubjectSource
    let first: Int?

    init(query: SubjectQuery, source: SubjectSource, first: Int?) {
      self.query = query
      self.source = source
      self.first = first
    }
  }

  /// An operator, and the stage that its results go to. After the last there is none.
  struct Stage {
    var transformer: any Transformer
    let next: Int?
  }

  private struct Waiting {
    let item: Item
    let stage: Int?
  }

  private static let stepsPerStage = 4

  /// Whether the pipeline has a `merge`.
  package let hasMerge: Bool
  private let branches: [Branch]
  private var stages: [Stage]
  private let scope: Scope
  /// Items that have yet to go through a stage, with the next one last. This and `results` are
  /// properties only so that their storage is reused.
  private var waiting: [Waiting] = []
  private var results: [Item] = []

  init(branches: [Branch], stages: [Stage], hasMerge: Bool, scope: Scope) {
    self.hasMerge = hasMerge
    self.branches = branches
    self.stages = stages
    self.scope = scope
  }

  /// What its sources read, in the order in which they are written.
  package var queries: [SubjectQuery] { branches.map(\.query) }

  /// Appends what the pipeline makes of one value, in order, and returns the steps that it took.
  ///
  /// This cannot yield, and maps can multiply each other's results. So a value that takes too much
  /// work or room is skipped as a whole, with the warning `limit`.
  package func apply(to publication: Publication, into outputs: inout [Output]) -> Int {
    let firstStep = scope.meter.steps
    let firstOutput = outputs.count
    var room = scope.limits.runMemory
    for index in branches.indices
    where branches.count == 1 || branches[index].query.pattern.matches(publication.subject) {
      let item = branches[index].source.item(for: publication)
      guard pass(item, from: branches[index].first, into: &outputs, room: &room, since: firstStep)
      else {
        outputs.replaceSubrange(firstOutput..., with: [.warning(Self.overrun)])
        break
      }
      if outputs.count > firstOutput, case .failure = outputs[outputs.count - 1] { break }
    }
    if waiting.capacity > 1024 || results.capacity > 1024 {
      waiting = []
      results = []
    }
    return scope.meter.steps - firstStep
  }

  /// Takes an item through the stages from one on. Returns `false` if that took too much.
  private func pass(
    _ first: consuming Item, from start: Int?, into outputs: inout [Output], room: inout Int,
    since firstStep: Int
  ) -> Bool {
    let meter = scope.meter
    var item = consume first
    var stage = start
    while true {
      meter.spend(steps: Self.stepsPerStage)
      meter.spend(bytes: item.payload.size)
      if let current = stage {
        if current != start { room += item.footprint }
        let isReplaced = transform(&item, at: current, into: &outputs, room: &room)
        if isReplaced || !waiting.isEmpty || !results.isEmpty,
          room < 0 || meter.steps - firstStep > scope.stepsWithoutYielding
        {
          waiting = []
          results = []
          return false
        }
        stage = stages[current].next
        if isReplaced { continue }
      } else {
        outputs.append(.value(item.encoded))
      }
      // The first result goes on at once, and the others wait.
      while results.count > 1 { waiting.append(Waiting(item: results.removeLast(), stage: stage)) }
      if !results.isEmpty {
        item = results.removeLast()
      } else if let next = waiting.popLast() {
        item = next.item
        stage = next.stage
      } else {
        return true
      }
    }
  }

  private static let overrun = StreamError(
    code: "limit", message: "The operators made too much of one value, so it was skipped.")

  /// Runs one stage, and takes the bytes of its results or its warning from `room`. Returns `true`
  /// if its only result has replaced the item.
  private func transform(
    _ item: inout Item, at stage: Int, into outputs: inout [Output], room: inout Int
  ) -> Bool {
    do {
      let isReplaced = try stages[stage].transformer.receive(&item, into: &results)
      room -= isReplaced ? item.footprint : results.reduce(0) { $0 + $1.footprint }
      return isReplaced
    } catch {
      switch error {
      case .skip(let warning):
        outputs.append(.warning(warning))
        room -= warning.json.encoded.count
      case .fail(let failure):
        outputs.append(.failure(failure))
        waiting.removeAll()
      }
      return false
    }
  }
}
