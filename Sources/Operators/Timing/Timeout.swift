import Core
import JSON
import Signals
import Streams

struct Timeout: Stage {
  static let entry = Entry(
    "timeout", takes: .valueOrObject([interval, failure]),
    summary: "Finishes, or fails, when no value has come for a while although there was demand.",
    example: Example(["timeout": "1s"], given: "@500 1", emits: "@500 1 @1500 finish"))

  private static let interval = Member("after", .duration)
  private static let failure = Member(optional: "error", .error)

  private let interval: Computed<Interval>
  private let failure: Computed<StreamError>?

  init(_ operands: Operands) throws(DefinitionError) {
    interval = try operands.read(Self.interval)
    failure = try operands.read(Self.failure)
  }

  func subscribe(
    to upstream: Publisher, in scope: Scope, context: Context
  ) throws(StreamError) -> any Operator {
    Running(
      interval: try interval.value(in: scope), failure: try failure?.value(in: scope),
      upstream: context.subscribe(to: upstream, in: scope), alarm: Alarm(in: context),
      lastAttempt: context.lastAttempt)
  }

  private struct Running: Operator {
    let interval: Interval
    let failure: StreamError?
    let upstream: Input
    let alarm: Alarm
    var lastAttempt: Instant?

    var holdsState: Bool { false }

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      // No value could come while the run was stalled, so the timeout starts again with each
      // attempt.
      if let attempt = context.lastAttempt, attempt != lastAttempt {
        lastAttempt = attempt
        if alarm.isSet { alarm.set(at: attempt + interval) }
      }
      if let order = alarm.takeFiring() { return try End(failure: failure, at: order).poll() }
      if !demand { alarm.cancel() } else if !alarm.isSet { alarm.set(after: interval) }
      let poll = try upstream.poll(demand: demand)
      if case .value = poll { alarm.cancel() }
      return poll
    }

    func transfer(_ archive: Archive, in context: Context) {
      archive.transfer(upstream)
      archive.transfer(alarm)
    }
  }
}
