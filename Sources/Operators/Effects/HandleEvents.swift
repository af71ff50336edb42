import Core
import JSON
import Signals
import Streams

struct HandleEvents: EffectStage {
  static let entry = Entry(
    "handleEvents", takes: .valueOrObject([subject, reportsDemand]),
    summary: "Publishes the subscription, each value, and the completion or cancel, to a subject.",
    example: Example(
      ["handleEvents": "log"], given: "1 cancel", emits: "1",
      with: [
        "expectSubjects": [
          "log": [["event": "subscription"], ["event": "value", "data": 1], ["event": "cancel"]]
        ]
      ]))

  private static let subject = Member("subject", .subjectName)
  private static let reportsDemand = Member("demand", .boolean, default: false)
  /// Observing a stream should not delay it, so values go on while their events are being
  /// published.
  private static let backlog = 256

  private let subject: Computed<Name>
  private let reportsDemand: Bool

  init(_ operands: Operands) throws(DefinitionError) {
    subject = try operands.read(Self.subject)
    reportsDemand = try operands.read(Self.reportsDemand)
  }

  func makeEffect(in scope: Scope, context: Context) throws(StreamError) -> Effect {
    let subject = try subject.value(in: scope)
    return Effect(backlog: Self.backlog, demand: reportsDemand ? scope.demand : nil) {
      event, publishes in
      guard let payload = Payload(event.json, within: scope.limits) else {
        return context.report(.warning(.tooLarge("An event of handleEvents", for: scope.limits)))
      }
      publishes.publish(payload, after: event.item?.hops ?? 0, to: subject)
    }
  }
}
