import Core
import Log
import Operators
import Signals
import Streams
import Subjects

/// Evaluates a stateless pipeline on pages, once for all of a loop's subscribers with its arguments.
///
/// It belongs to that loop. An evaluation may have to wait for its turn, and those that are asked for
/// meanwhile are then done in order.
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

  final class Result {
    let steps: [Step]
    /// About what the steps take.
    let weight: Int
    /// Where evaluation starts again if the results are dropped: at the last record that was
    /// evaluated, which is the only one that can have more than a page of results.
    let last: Work
    /// The index of that record's first step, if the result is large.
    let firstStepOfLast: Int

    fileprivate init(steps: [Step], weight: Int, last: Work, firstStepOfLast: Int) {
      self.firstStepOfLast = firstStepOfLast
      self.steps = steps
      self.weight = weight
      self.last = last
    }

    /// What has yet to be evaluated.
    var rest: Work? {
      let next = Work(page: last.page, index: last.index + 1, merged: last.merged)
      return next.index < next.page.records.count ? next : nil
    }
  }

  /// An evaluation that could not be done at once.
  final class Request {
    fileprivate let work: Work
    fileprivate let partial: PipelinePosition.Partial?
    fileprivate var result: Result?
    /// Set it to get the result. Setting it to `nil` withdraws the request.
    var completion: ((Result) -> Void)?

    fileprivate init(_ work: Work, skipping partial: PipelinePosition.Partial?) {
      self.work = work
      self.partial = partial
    }
  }

  enum Reply {
    case done(Result)
    case pending(Request)
  }

  /// Steps of evaluation after which the other work on the loop gets a turn.
  private static let budget = Run.standardBudget

  let sources: ProjectedSources
  let instance: PipelineInstance
  /// Whether evaluating a record again gives the same results.
  let isDeterministic: Bool
  /// Counted by the pool.
  var users = 1
  private let transform: Transform
  private let turns: TurnScheduler.Participant
  private let didSpend: (_ steps: Int) -> Void
  private var waiting = Deque<Request>()
  private var scratch: [Transform.Output] = []
  private var recent = RecentOutputs()
  private var remembered = RememberedResults()

  init(
    _ transform: Transform, of instance: PipelineInstance, isDeterministic: Bool,
    in context: LoopContext
  ) {
    self.transform = transform
    self.instance = instance
    self.isDeterministic = isDeterministic
    sources = ProjectedSources(of: transform)
    turns = TurnScheduler.Participant(of: context.scheduler)
    didSpend = context.services.didSpend
  }

  /// Whether other subscribers may want the same results.
  private var isShared: Bool { users > 1 && !sources.areMany }

  /// Evaluates at least one record, and stops at a page's worth of results or a turn's worth of work.
  func evaluate(_ work: Work, skipping partial: PipelinePosition.Partial?) -> Reply {
    if partial == nil, let result = remembered[work] { return .done(result) }
    let request = Request(work, skipping: partial)
    if turns.isBusy {
      waiting.append(request)
    } else if let result = begin(request) {
      return .done(result)
    }
    return .pending(request)
  }

  /// Returns `nil` if the request has to wait for its turn.
  private func begin(_ request: Request) -> Result? {
    let isDone = turns.take { [self] in
      var cost = 0
      let result = compute(request.work, skipping: request.partial, cost: &cost)
      request.result = result
      if isShared, request.partial == nil {
        remembered.add(result, for: request.work, users: users)
      }
      return cost
    } later: { [self] in
      if let result = request.result { request.completion.take()?(result) }
      serveWaiting()
    }
    return isDone ? request.result : nil
  }

  private func serveWaiting() {
    while !turns.isBusy, let request = waiting.popFirst() {
      guard request.completion != nil else { continue }
      let known = request.partial == nil ? remembered[request.work] : nil
      if let result = known ?? begin(request) { request.completion.take()?(result) }
    }
  }

  private func compute(_ first: Work, skipping partial: PipelinePosition.Partial?, cost: inout Int)
    -> Result
  {
    var work = first
    var steps = StepList(stream: StreamName(pipeline: instance.name))
    let page = work.page
    while true {
      let start = page.position(beforeRecordAt: work.index)
      let end = page.position(beforeRecordAt: work.index + 1)
      let after = work.merged?.after ?? .subject(end)
      let outputs = outputs(ofRecordAt: work.index, in: page, before: start, cost: &cost)
      let isLarge = outputs.reduce(steps.weight) { $0 + $1.weight } > MemoryHolding.allowance
      if isLarge { steps.closeBatch() }
      let firstStep = steps.steps.count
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
      if work.index + 1 < page.records.count, cost < Self.budget, steps.weight < Page.size, !isLarge
      {
        work.index += 1
        continue
      }
      didSpend(cost)
      scratch = []
      steps.append(.passed(after))
      if cost >= Self.budget { steps.append(.event(.yield)) }
      return Result(
        steps: steps.steps, weight: steps.weight, last: work, firstStepOfLast: firstStep)
    }
  }

  private func outputs(
    ofRecordAt index: Int, in page: Page, before position: Position, cost: inout Int
  ) -> [Transform.Output] {
    let isShared = isShared
    if isShared, let known = recent[before: position] {
      cost += 1 + known.count
      return known
    }
    scratch.removeAll(keepingCapacity: !isShared && scratch.count < 64)
    cost += transform.apply(to: Publication(at: index, in: page), into: &scratch)
    if isShared { recent.remember(scratch, before: position, users: users) }
    return scratch
  }
}

/// What a stateless pipeline reads.
struct ProjectedSources {
  let queries: [SubjectQuery]
  let hasMerge: Bool
  /// Whether they are more than one subject.
  let areMany: Bool
  /// The subjects whose failure fails the stream. Those that a pattern matches come and go.
  let namedSubjects: Set<Name>
  /// Whether there is no pattern, so that the stream finishes when all its subjects have.
  let canFinish: Bool

  init(of transform: Transform) {
    queries = transform.queries
    hasMerge = transform.hasMerge
    areMany = hasMerge || queries[0].pattern.name == nil
    namedSubjects = Set(queries.compactMap(\.pattern.name))
    canFinish = queries.allSatisfy { $0.pattern.name != nil }
  }
}

/// The results for the last page, for the other subscribers that stand at the same place.
private struct RememberedResults {
  private var page: Page?
  private var results: [Int: Projection.Result] = [:]
  /// A large result stays only for as long as a subscriber has it, who counts it as its own.
  private weak var large: Projection.Result?
  private var indexOfLarge = 0

  subscript(work: Projection.Work) -> Projection.Result? {
    guard page === work.page else { return nil }
    return results[work.index] ?? (indexOfLarge == work.index ? large : nil)
  }

  mutating func add(_ result: Projection.Result, for work: Projection.Work, users: Int) {
    if page !== work.page { self = Self(page: work.page) }
    // Only the latest of a page's results is kept, so that this holds no more than a subscriber does.
    if result.rest != nil { results.removeAll() }
    if result.weight <= users * MemoryHolding.allowance {
      results[work.index] = result
    } else {
      large = result
      indexOfLarge = work.index
    }
  }

  init(page: Page? = nil) { self.page = page }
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

  mutating func closeBatch() {
    guard !open.values.isEmpty else { return }
    steps.append(.values(Batch(open.values, weighing: open.weight, from: stream)))
    open = ([], 0)
  }
}
