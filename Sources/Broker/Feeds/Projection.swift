import Core
import Log
import Operators
import Signals
import Streams
import Subjects

/// Evaluates a stateless pipeline on pages, once for all of a loop's subscribers with its arguments.
final class Projection {
  /// The records of a page from `index` on.
  struct Work {
    let page: Page
    var index = 0
    /// For a pattern's page, which holds one record, the places on either side of it.
    let merged: (before: Bookmark, after: Bookmark)?
  }

  enum Step {
    case values(Batch)
    case event(FeedEvent)
    /// Everything up to here has been evaluated and sent.
    case passed(Bookmark)
  }

  struct Result {
    let steps: [Step]
    let rest: Work?
  }

  /// Steps of evaluation after which the other work on the loop gets a turn.
  private static let budget = 50_000

  let queries: [SubjectQuery]
  let readsMany: Bool
  /// The subjects whose failure fails the stream. Those that a pattern matches come and go.
  let namedSubjects: Set<Name>
  /// Whether it has no pattern, and so finishes when all its subjects have.
  let canFinish: Bool
  let instance: PipelineInstance
  /// Counted by the pool.
  var users = 1

  private let transform: Transform
  private let didSpend: (_ steps: Int) -> Void
  private var scratch: [Transform.Output] = []
  private var recent = RecentOutputs()
  /// The results for the last page, by the index that they start at.
  private var remembered: (page: Page, results: [Int: Result])?

  init(_ transform: Transform, of instance: PipelineInstance, didSpend: @escaping (Int) -> Void) {
    self.didSpend = didSpend
    self.transform = transform
    self.instance = instance
    queries = transform.queries
    readsMany = transform.hasMerge || queries[0].pattern.name == nil
    namedSubjects = Set(queries.compactMap(\.pattern.name))
    canFinish = queries.allSatisfy { $0.pattern.name != nil }
  }

  var hasMerge: Bool { transform.hasMerge }

  /// Evaluates at least one record, and stops at a page's worth of results or a turn's worth of work.
  func evaluate(_ work: Work, skipping partial: PipelinePosition.Partial?) -> Result {
    guard users > 1, !readsMany, partial == nil else { return compute(work, skipping: partial) }
    if remembered?.page !== work.page { remembered = (work.page, [:]) }
    if let result = remembered?.results[work.index] { return result }
    let result = compute(work, skipping: nil)
    // Only the latest of large results is kept, so that this holds no more than a subscriber does.
    if result.rest != nil { remembered?.results.removeAll() }
    remembered?.results[work.index] = result
    return result
  }

  private func compute(_ work: Work, skipping partial: PipelinePosition.Partial?) -> Result {
    var (work, steps, cost) = (work, StepList(stream: StreamName(pipeline: instance.name)), 0)
    let page = work.page
    var after: Bookmark
    repeat {
      let (start, end) = (
        page.position(beforeRecordAt: work.index), page.position(beforeRecordAt: work.index + 1)
      )
      after = work.merged?.after ?? .subject(end)
      let outputs = outputs(ofRecordAt: work.index, in: page, before: start, cost: &cost)
      let skipped = partial?.sequence == end.sequence ? partial?.results ?? 0 : 0
      for number in 1..<outputs.count + 1 where number > skipped {
        switch outputs[number - 1] {
        case .value(let bytes):
          let partial = PipelinePosition.Partial(sequence: end.sequence, results: number)
          let id =
            number == outputs.count
            ? instance.id(at: after)
            : instance.id(at: work.merged?.before ?? .subject(start), partial)
          steps.append(Batch.Value(bytes: bytes, id: id, time: page.date(ofRecordAt: work.index)))
        case .warning(let error):
          steps.append(.event(.signal(.warning(error))))
        case .failure(let error):
          steps.append(.event(.signal(.completion(.failure(error)))))
        }
      }
      work.index += 1
    } while work.index < page.records.count && cost < Self.budget && steps.weight < Page.size

    didSpend(cost)
    scratch = []
    steps.append(.passed(after))
    if cost >= Self.budget { steps.append(.event(.yield)) }
    return Result(steps: steps.steps, rest: work.index < page.records.count ? work : nil)
  }

  private func outputs(
    ofRecordAt index: Int, in page: Page, before position: Position, cost: inout Int
  ) -> [Transform.Output] {
    let isShared = users > 1 && !readsMany
    if isShared, let known = recent[before: position] {
      cost += 1 + known.count
      return known
    }
    scratch.removeAll(keepingCapacity: !isShared && scratch.count < 64)
    cost += transform.apply(to: Publication(page.records[index], in: page), into: &scratch)
    if isShared { recent.remember(scratch, before: position, users: users) }
    return scratch
  }
}

/// Gathers neighbouring values into batches of about a page.
private struct StepList {
  let stream: StreamName
  private(set) var steps: [Projection.Step] = []
  private(set) var weight = 0
  private var open: (values: [Batch.Value], weight: Int) = ([], 0)

  init(stream: StreamName) { self.stream = stream }

  mutating func append(_ value: consuming Batch.Value) {
    let added = value.weight
    if open.weight + added > Page.size { closeBatch() }
    open.values.append(value)
    open.weight += added
    weight += added
  }

  mutating func append(_ step: Projection.Step) {
    closeBatch()
    steps.append(step)
  }

  private mutating func closeBatch() {
    guard !open.values.isEmpty else { return }
    steps.append(.values(Batch(open.values, weighing: open.weight, from: stream)))
    open = ([], 0)
  }
}
