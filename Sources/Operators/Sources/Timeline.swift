import Core
import JSON
import Signals
import Streams

struct Timeline: Source {
  static let entry = Entry(
    "timeline", takes: .value(steps),
    summary: "Plays steps at set times after subscription. Values wait for demand.",
    example: Example(
      ["timeline": [["at": 100, "value": 1], ["at": 250, "finish": true]]],
      emits: "@100 1 @250 finish"))

  private static let steps = Member("steps", .array(of: Kind(.timelineStep, read: Step.init)))

  private let steps: [Step]

  static var definingMembers: [String] { [Self.steps.name] }

  init(_ operands: Operands) throws(DefinitionError) { steps = try operands.read(Self.steps) }

  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
    let start = context.now
    let timed = try steps.map { step throws(StreamError) in
      (offset: try step.offset.value(in: scope), event: try step.event.value(in: scope))
    }
    context.meter.spend(bytes: timed.count * Alarm.footprint)
    var running = Running(alarms: AlarmQueue(in: context))
    for (offset, event) in timed.sorted(by: { $0.offset < $1.offset }) {
      running.alarms.append(at: start + offset)
      running.events.append(event)
      running.footprint += event.footprint
    }
    return running
  }

  private enum Event {
    case value(Payload)
    case finish
    case fail(StreamError)

    var footprint: Int {
      guard case .value(let payload) = self else { return Alarm.footprint }
      return Alarm.footprint + payload.footprint
    }
  }

  private struct Step {
    let offset: Computed<Interval>
    let event: Computed<Event>

    init(_ node: DefinitionNode, compiler: Compiler) throws(DefinitionError) {
      try node.checkMembers(among: ["at", "value", "finish", "fail"])
      offset = try Computed(node.required("at"), compiler: compiler, check: Self.milliseconds)
      switch (node["value"], node["finish"]?.json, node["fail"]) {
      case (let value?, nil, nil): event = try Kind.value.read(value, compiler).map(Event.value)
      case (nil, .bool(true), nil): event = .constant(.finish)
      case (nil, nil, let error?): event = try Kind.error.read(error, compiler).map(Event.fail)
      default: throw node.error(#"A step needs exactly one of "value", "finish": true and "fail"."#)
      }
    }

    private static func milliseconds(_ node: DefinitionNode) throws(DefinitionError) -> Interval {
      guard let count = node.json.double, count >= 0 else {
        throw node.expected("a number of milliseconds, 0 or more")
      }
      return Interval(nanoseconds: Int(exactly: (count * 1_000_000).rounded()) ?? .max)
    }
  }

  private struct Running: Operator {
    /// One for each event.
    let alarms: AlarmQueue
    var events = Deque<Event>()
    var footprint = 0

    var holdsState: Bool { false }

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      switch events.first {
      case .value(let payload):
        guard demand, let order = alarms.takeFiring() else { return .pending }
        removeFirstEvent()
        return .value(Item(payload, order: order, time: context.date))
      case .finish:
        return alarms.takeFiring().map(Poll.finished) ?? .pending
      case .fail(let error):
        // If the run stalls on the failure, its next attempt meets it again.
        guard let order = alarms.repeatFiring() else { return .pending }
        throw .failed(error, order)
      case nil:
        return .pending
      }
    }

    mutating func transfer(_ archive: Archive, in context: Context) {
      alarms.transfer(archive)
      archive.require(alarms.count <= events.count)
      while events.count > alarms.count { removeFirstEvent() }
    }

    private mutating func removeFirstEvent() { footprint -= events.popFirst()?.footprint ?? 0 }
  }
}
