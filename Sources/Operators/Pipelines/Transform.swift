import Core
import JSON
package import Streams

/// A stateless pipeline with its arguments, as a function of one published value.
///
/// It belongs to the loop of the environment that it was made in.
package final class Transform {
  package enum Output: Hashable, Sendable {
    case value([UInt8])
    case warning(StreamError)
    /// Nothing follows.
    case failure(StreamError)
  }

  private struct Waiting {
    let item: Item
    let stage: Int
  }

  private static let stepsPerStage = 4

  package let query: SubjectQuery
  private let source: SubjectSource
  private var transformers: [any Transformer]
  private let scope: Scope
  /// Items yet to go through a stage, next last. These two are kept to save allocating them.
  private var waiting: [Waiting] = []
  private var results: [Item] = []

  init(query: SubjectQuery, source: SubjectSource, transformers: [any Transformer], scope: Scope) {
    self.query = query
    self.source = source
    self.transformers = transformers
    self.scope = scope
  }

  /// Appends what the chain makes of one value, in order, and returns the steps that it took.
  ///
  /// This cannot yield, and maps can multiply each other's results. So a value that takes too much
  /// work or room is skipped as a whole, with the warning `limit`.
  package func apply(to publication: Publication, into outputs: inout [Output]) -> Int {
    let (meter, firstOutput) = (scope.meter, outputs.count)
    let firstStep = meter.steps
    var room = scope.limits.runMemory
    var (item, stage) = (source.item(for: publication), 0)
    while true {
      meter.spend(steps: Self.stepsPerStage)
      meter.spend(bytes: item.payload.size)
      if stage < transformers.count {
        if stage > 0 { room += item.footprint }
        room -= transform(item, at: stage, into: &outputs)
        if !waiting.isEmpty || !results.isEmpty,
          room < 0 || meter.steps - firstStep > scope.stepsWithoutYielding
        {
          (waiting, results) = ([], [])
          outputs.replaceSubrange(firstOutput..., with: [.warning(Self.overrun)])
        }
      } else {
        outputs.append(.value(item.encoded))
      }
      // The first result goes on at once, and most stages have no other.
      while results.count > 1 {
        waiting.append(Waiting(item: results.removeLast(), stage: stage + 1))
      }
      if !results.isEmpty {
        item = results.removeLast()
        stage += 1
      } else if let next = waiting.popLast() {
        (item, stage) = (next.item, next.stage)
      } else {
        break
      }
    }
    if waiting.capacity > 1024 || results.capacity > 1024 { (waiting, results) = ([], []) }
    return meter.steps - firstStep
  }

  private static let overrun = StreamError(
    code: "limit", message: "The operators made too much of one value, so it was skipped.")

  /// Returns the room taken by what comes of the item.
  private func transform(_ item: Item, at stage: Int, into outputs: inout [Output]) -> Int {
    do {
      try transformers[stage].receive(item, into: &results)
    } catch {
      switch error {
      case .skip(let warning):
        outputs.append(.warning(warning))
        return warning.json.encoded.count
      case .fail(let failure):
        outputs.append(.failure(failure))
        waiting.removeAll()
        return 0
      }
    }
    return results.indices.reduce(0) { $0 + results[$1].footprint }
  }
}
