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

    init(_ environment: any Environment, claims: JSON.Object) {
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
  /// The meter's reading when this subscription began.
  private var startingSteps = 0

  init(_ arguments: Arguments, in environment: any Environment) {
    shared = Shared(environment, claims: arguments.claims)
    variables = arguments.variables
  }

  var evaluator: Evaluator { shared.evaluator }
  var meter: Meter { shared.meter }
  var limits: Limits { shared.limits }

  /// The most steps for all the `$jq` arguments of a subscription, or for one `Transform.apply`.
  var stepsWithoutYielding: Int {
    limits.expressionSteps.saturatingMultiplied(by: Self.evaluationsWithoutYielding)
  }

  var maySubscribeFurther: Bool { meter.steps - startingSteps <= stepsWithoutYielding }

  /// What a copy with a variable of its own takes.
  var footprint: Int { variables.count * MemoryLayout<JSON>.stride }

  /// Adds a variable after the others, as `Compiler.binding` adds its name.
  func binding(_ value: JSON) -> Self {
    var inner = self
    inner.variables.append(value)
    return inner
  }

  /// The scope of another pipeline that runs within this one, for the same subscriber.
  func entering(_ arguments: Arguments) -> Self {
    var inner = self
    inner.variables = arguments.with(claims: shared.claims).variables
    inner.input = .null
    return inner
  }

  /// Changes the variable that was bound last.
  mutating func rebind(to value: JSON) { variables[variables.count - 1] = value }

  /// The scope of a publisher that is subscribed to on account of `value`.
  func subscribing(for value: JSON) -> Self {
    var inner = binding(value)
    inner.input = value
    inner.startingSteps = meter.steps
    return inner
  }
}
