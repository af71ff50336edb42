import Core
import JQ
import JSON
import Streams

/// What expressions see at one place in a run, and what they are evaluated with.
struct Scope {
  /// The same throughout a run, and kept apart so that a scope is cheap to copy.
  private final class Shared {
    let evaluator: Evaluator
    let meter = Meter()
    let limits: Limits
    let claims: JSON.Object
    let trace: Pipeline.Trace?

    init(_ environment: any Environment, claims: JSON.Object, trace: Pipeline.Trace?) {
      self.trace = trace
      self.claims = claims
      limits = environment.limits
      evaluator = Evaluator(
        limits: limits, now: { environment.loop.date.seconds }, random: environment.random)
    }
  }

  /// Work that cannot yield half way may take as many steps as this many evaluations.
  private static let evaluationsWithoutYielding = 4

  private let shared: Shared
  /// In the order of `Compiler.variables`.
  private(set) var variables: [JSON]
  /// What `.` is in a `$jq` argument.
  private(set) var input = JSON.null
  /// The loop count of the values that this publisher was subscribed to for.
  private(set) var hops = 0
  /// The time of the value that this publisher was subscribed to for. What the publisher makes at
  /// once has that time too, so that a replay gives the same times as the live run.
  private(set) var outerTime: Timestamp?
  private var isForValue = false
  /// The stage whose arguments are being computed. A stateless pipeline has none.
  private(set) var context: Context?
  /// What the operators of the innermost `groupBy` read.
  var group: Group?
  /// In a durable run, where sources leave their places for the `retry` downstream of them.
  var resumePoints: ResumePoints?
  /// What is added to the sites of the pipeline whose publishers are subscribed to here.
  private(set) var firstStageID = 0
  private var reservation: MemoryReservation?

  init(_ arguments: Arguments, in environment: any Environment, trace: Pipeline.Trace? = nil) {
    shared = Shared(environment, claims: arguments.claims, trace: trace)
    variables = arguments.variables
  }

  var evaluator: Evaluator { shared.evaluator }
  var meter: Meter { shared.meter }
  var limits: Limits { shared.limits }
  var trace: Pipeline.Trace? { shared.trace }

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

  /// Like `binding`, for a copy that lives on, and so counts towards the run's memory.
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

  /// The scope of publishers whose failures go no further than this stage.
  var withoutResumePoints: Self {
    var inner = self
    inner.resumePoints = nil
    return inner
  }

  /// Changes the variable that was bound last.
  mutating func rebind(to value: JSON) { variables[variables.count - 1] = value }

  /// The scope of a publisher that is subscribed to on account of `value`.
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
