import Core
import JSON
import Signals
import Streams

struct Retry: Stage {
  static let entry = Entry(
    "retry", takes: .valueOrObject([times, delay, factor, maxDelay, jitter, test]),
    summary: "On a failure, subscribes to upstream again, at once or after a delay that can grow.",
    example: Example(
      ["retry": ["times": 2, "delay": "1s", "factor": 2]], given: "1 fail:jammed",
      emits: "1 @3000 fail:jammed"))

  private static let times = Member("times", .retries)
  private static let delay = Member(optional: "delay", .duration)
  private static let factor = Member("factor", .factor, default: 1)
  private static let maxDelay = Member(optional: "maxDelay", .duration)
  private static let jitter = Member("jitter", .fraction, default: 0)
  private static let test = Member(optional: "when", .expression)
  private static let shortestPeriod = Interval.milliseconds(1)
  private static let needsDelay = #"Unlimited retries need a "delay" of at least 1ms."#

  private let times: Computed<Int?>
  private let delay: Computed<Interval>?
  private let factor: Computed<Double>
  private let maxDelay: Computed<Interval>?
  private let jitter: Computed<Double>
  private let test: Expression?
  private let place: Pointer

  init(_ operands: Operands) throws(DefinitionError) {
    times = try operands.read(Self.times)
    delay = try operands.read(Self.delay)
    factor = try operands.read(Self.factor)
    maxDelay = try operands.read(Self.maxDelay)
    jitter = try operands.read(Self.jitter)
    test = try operands.read(Self.test)
    place = operands.node.place
    let waits = [delay ?? .constant(.zero), maxDelay].compactMap { $0?.constant }
    if case .constant(nil) = times, waits.contains(where: { $0 < Self.shortestPeriod }) {
      throw operands.node.error(Self.needsDelay)
    }
  }

  func subscribe(
    to upstream: Publisher, in scope: Scope, context: Context
  ) throws(StreamError) -> any Operator {
    let times = try times.value(in: scope)
    let delay = try delay?.value(in: scope) ?? .zero
    let maxDelay = try maxDelay?.value(in: scope) ?? Interval(nanoseconds: .max)
    guard times != nil || min(delay, maxDelay) >= Self.shortestPeriod else {
      throw .expression(Self.needsDelay, at: place)
    }
    var scope = scope
    // Nested retries share the outermost one's resume points, because a failure that the inner one
    // gives up on reaches the outer one.
    let ownPoints =
      context.isDurable && scope.resumePoints == nil
      ? ResumePoints(in: scope, context: context) : nil
    scope.resumePoints = scope.resumePoints ?? ownPoints
    var running = Running(
      publisher: upstream, scope: scope, ownPoints: ownPoints, times: times,
      factor: try factor.value(in: scope), maxDelay: maxDelay, jitter: try jitter.value(in: scope),
      test: test, alarm: Alarm(in: context),
      wait: min(delay, maxDelay))
    running.subscribe(in: context)
    return running
  }

  private struct Running: Operator {
    let publisher: Publisher
    var scope: Scope
    let ownPoints: ResumePoints?
    /// `nil` if there is no limit.
    let times: Int?
    let factor: Double
    let maxDelay: Interval
    let jitter: Double
    let test: Expression?
    let alarm: Alarm
    /// The delay before the next attempt, before jitter or a `Retry-After` is applied.
    var wait: Interval
    var retries = 0
    var attempt: Input?
    var demandHistory = DemandHistory()

    var holdsState: Bool { retries > 0 }

    private var isExhausted: Bool { retries >= times ?? .max }

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      demandHistory.note(demand, in: context)
      while true {
        if attempt == nil {
          // An attempt that fails while subscribing never checks the budget, so this loop has to.
          try context.yieldIfExhausted()
          if alarm.isSet {
            guard let firing = alarm.takeFiring() else { return .pending }
            scope = scope.starting(at: firing, in: context)
          }
          subscribe(in: context)
          ownPoints?.dropRestored()
        }
        do {
          return try attempt?.poll(demand: demand) ?? .pending
        } catch {
          guard case .failed(let failure, let order, _) = error, !isExhausted,
            passesTest(failure, in: context)
          else { throw error }
          attempt = nil
          scope = scope.starting(at: demandHistory.event(after: order), in: context)
          retries += 1
          var pause = max(wait, failure.retryAfter)
          guard pause > .zero else { continue }
          if jitter > 0 { pause = pause.scaled(by: 1 + jitter * context.environment.random()) }
          alarm.set(after: pause)
          wait = min(wait.scaled(by: factor), maxDelay)
        }
      }
    }

    mutating func transfer(_ archive: Archive, in context: Context) {
      demandHistory.transfer(archive)
      archive.transfer(alarm)
      if archive.version >= 2 {
        archive.transfer(&retries)
        ResumePoints.transfer(ownPoints, restoringInto: scope.resumePoints, archive)
      } else {
        var remaining: Int?
        archive.transfer(&remaining)
        retries = times.map { $0 - min(max(0, remaining ?? 0), $0) } ?? 1
      }
      var saved = wait
      archive.transfer(&saved)
      if retries > 0 { wait = min(saved, maxDelay) }
      if archive.isRestoring { subscribe(in: context) }
      archive.transfer(&attempt)
    }

    mutating func subscribe(in context: Context) {
      attempt = context.subscribe(to: publisher, in: scope, role: role)
    }

    private var role: FailureRole {
      if isExhausted { return .retriesExhausted }
      guard let test else { return .handles }
      return .handlesIf { [scope] in (try? test.test($0.json, in: scope)) == true }
    }

    private func passesTest(_ failure: StreamError, in context: Context) -> Bool {
      do {
        return try test?.test(failure.json, in: scope) ?? true
      } catch {
        context.report(.warning(error.error))
        return false
      }
    }
  }
}

extension Kind<Computed<Int?>> {
  fileprivate static let retries = computable(.retries) { node throws(DefinitionError) -> Int? in
    if node.json == "unlimited" { return nil }
    guard let count = node.json.int, count >= 0 else {
      throw node.expected(#"a whole number of at least 0, or "unlimited""#)
    }
    return count
  }
}

extension Kind<Computed<Double>> {
  fileprivate static let factor = computable(.number(minimum: 1)) { node throws(DefinitionError) in
    guard let factor = node.json.double, factor >= 1 else {
      throw node.expected("a number of at least 1")
    }
    return factor
  }
}

extension Kind<Computed<Double>> {
  fileprivate static let fraction = computable(.number(minimum: 0, maximum: 1)) {
    node throws(DefinitionError) in
    guard let fraction = node.json.double, (0...1).contains(fraction) else {
      throw node.expected("a number from 0 to 1")
    }
    return fraction
  }
}

extension Interval {
  fileprivate func scaled(by factor: Double) -> Self {
    Self(nanoseconds: Int(exactly: (Double(nanoseconds) * factor).rounded()) ?? .max)
  }
}
