import Core
import JQ
import JSON
import Streams

/// The variables that expressions see at one place in a run, and the evaluator that runs them. Each
/// subscription passes a copy upstream, with any variables that it adds.
struct Scope {
  /// The same throughout a run, and kept apart so that a scope is cheap to copy.
  private final class Shared {
    let evaluator: Evaluator
    let meter = Meter()
    let limits: Limits
    let claims: JSON.Object
    let bound: JSON.Object
    let trace: Pipeline.Trace?
    let demand: DemandLog
    var hasAssign = false
    var readsDelayedValues = false

    init(
      _ environment: any Environment, arguments: Arguments, trace: Pipeline.Trace?,
      demand: DemandLog
    ) {
      self.trace = trace
      self.demand = demand
      claims = arguments.claims
      bound = arguments.bound
      limits = environment.limits
      evaluator = Evaluator(
        limits: limits, now: { environment.loop.date.seconds }, random: environment.random)
    }
  }

  /// What the stages before an operator of your own see, while that one's are subscribed to.
  private final class Caller {
    let variables: [JSON]
    let input: JSON
    let caller: Caller?

    init(_ scope: Scope) {
      variables = scope.variables
      input = scope.input
      caller = scope.caller
    }
  }

  /// Work that cannot yield half way may take as many steps as this many evaluations.
  private static let evaluationsWithoutYielding = 4

  private let shared: Shared
  /// In the order of `Compiler.variables`.
  private(set) var variables: [JSON]
  /// What `.` is in a `$jq` argument.
  private(set) var input = JSON.null
  /// The greatest `Item.hops` among the values that the enclosing inner publishers were made for.
  private(set) var hops = 0
  /// The time of the value that this inner publisher was made for. Values that it emits at once get
  /// that time too, so that a replay gives the same times as the live run.
  private(set) var outerTime: Timestamp?
  /// The event that has caused this subscription, unless that is the start of the run. A run may be
  /// far behind its subjects, so its sources begin at that event and not at the present.
  private(set) var start: EventOrder?
  private var isForValue = false
  /// The stage whose arguments are being computed. A stateless pipeline has none.
  private(set) var context: Context?
  /// The group of the innermost `groupBy`, which its operators read.
  var group: Group?
  /// In a durable run, where sources leave their positions for the `retry` downstream of them.
  var resumePoints: ResumePoints?
  /// Added to the stage ids of a pipeline that runs inline, to make them unique in the run.
  private(set) var firstStageID = 0
  private var reservation: MemoryReservation?
  private var caller: Caller?

  init(
    _ arguments: Arguments, in environment: any Environment, trace: Pipeline.Trace? = nil,
    demand: DemandLog = DemandLog()
  ) {
    shared = Shared(environment, arguments: arguments, trace: trace, demand: demand)
    variables = arguments.variables
  }

  var evaluator: Evaluator { shared.evaluator }
  var meter: Meter { shared.meter }
  var limits: Limits { shared.limits }
  var trace: Pipeline.Trace? { shared.trace }
  var demand: DemandLog { shared.demand }
  /// The run's parameters that are bound to claims.
  var bound: JSON.Object { shared.bound }

  /// Whether the run has subscribed to an `assign`, and so may read what it has itself published.
  var hasAssign: Bool {
    get { shared.hasAssign }
    nonmutating set { shared.hasAssign = newValue }
  }

  /// Whether the run has subscribed to a shared pipeline that `mayDelayValues`.
  var readsDelayedValues: Bool {
    get { shared.readsDelayedValues }
    nonmutating set { shared.readsDelayedValues = newValue }
  }

  /// The most steps for all the `$jq` arguments of a subscription, or for one `Transform.apply`.
  var stepsWithoutYielding: Int {
    limits.expressionSteps.saturatingMultiplied(by: Self.evaluationsWithoutYielding)
  }

  var maySubscribeFurther: Bool {
    context?.stepsSubscribing ?? meter.steps <= stepsWithoutYielding
  }

  /// Whether a source here is subscribed to once for the run, rather than for a value or a group.
  var isTopLevel: Bool { !isForValue && group == nil }

  func placed(in context: Context) -> Self {
    var inner = self
    inner.context = context
    return inner
  }

  /// Adds a variable after the others, as `Compiler.binding` adds its name.
  func binding(_ value: JSON) -> Self {
    var inner = self
    inner.variables.append(value)
    return inner
  }

  /// Like `binding`, for a scope that a stage keeps. Its variables count against the run's memory.
  func bindingAndReserving(_ value: JSON) -> Self {
    var inner = binding(value)
    inner.reservation = context.map {
      MemoryReservation(inner.variables.count * MemoryLayout<JSON>.stride, in: $0)
    }
    return inner
  }

  /// The scope of another pipeline that runs within this one, for the same subscriber.
  func entering(_ link: PipelineLink, with arguments: Arguments) -> Self {
    var inner = self
    inner.firstStageID += link.firstStageID
    inner.variables = arguments.with(claims: shared.claims).variables
    inner.input = .null
    return inner
  }

  /// The scope of the stages of an operator of your own, which see none of these variables.
  func enteringOperator(with arguments: Arguments) -> Self {
    var inner = self
    inner.caller = Caller(self)
    inner.variables = arguments.with(claims: shared.claims).variables
    inner.input = .null
    return inner
  }

  /// This scope with the variables that it had before `enteringOperator`.
  var leavingOperator: Self {
    guard let caller else { return self }
    var outer = self
    outer.variables = caller.variables
    outer.input = caller.input
    outer.caller = caller.caller
    return outer
  }

  /// The scope for an input whose failure this stage handles, so that no `retry` downstream sees
  /// it.
  var withoutResumePoints: Self {
    var inner = self
    inner.resumePoints = nil
    return inner
  }

  /// When a subscription that an event causes begins. An event from before the stage itself was
  /// subscribed to, such as the publish of a current value, counts as of that moment.
  func start(at event: EventOrder, in context: Context) -> EventOrder {
    max(event, start ?? context.firstOrder)
  }

  /// The scope for subscribing on account of an event.
  func starting(at event: EventOrder, in context: Context) -> Self {
    var inner = self
    inner.start = start(at: event, in: context)
    return inner
  }

  /// Changes the variable that was bound last.
  mutating func rebind(to value: JSON) { variables[variables.count - 1] = value }

  /// The scope of an inner publisher that is made for `value`.
  func subscribing(for value: JSON, origin: Item? = nil) -> Self {
    var inner = bindingAndReserving(value)
    inner.input = value
    inner.isForValue = true
    inner.resumePoints = nil
    inner.hops = max(hops, origin?.hops ?? 0)
    inner.outerTime = origin?.time ?? outerTime
    return inner
  }
}
