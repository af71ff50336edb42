package import Broker
import Core
package import JSON
package import Signals
import Streams
import Subjects

/// What happened in a simulation. It is the subscriber's connection, and is never full.
package final class Transcript {
  static let maxEvents = 100_000
  static let maxSteps = 10_000_000
  static let maxBytes = 64 << 20

  private(set) var events: [TimelineEvent] = []
  /// What the runs published, by subject.
  private(set) var subjects = JSON.Object()
  private var stages: [(pointer: String, events: [TimelineEvent])]?
  var steps = 0
  private var count = 0
  private var bytes = 0
  private var isClosed = false
  private let clock: VirtualClock
  /// If history is played, the dates at which the simulation starts and stops.
  private let period: ClosedRange<Timestamp>?

  init(on clock: VirtualClock, playing period: ClosedRange<Timestamp>?) {
    self.clock = clock
    self.period = period
  }

  /// Which of its limits the simulation has passed.
  var excess: String? {
    if count > Self.maxEvents { return "\(Self.maxEvents) events" }
    if steps > Self.maxSteps { return "\(Self.maxSteps) steps" }
    return bytes > Self.maxBytes ? "\(Self.maxBytes.byteSizeDescription) of events" : nil
  }

  package var json: JSON {
    var reply: JSON.Object = ["events": .array(events.map(\.json)), "subjects": .object(subjects)]
    reply["start"] = period.map { JSON($0.lowerBound.seconds) }
    reply["end"] = period.map { JSON($0.upperBound.seconds) }
    reply["stages"] = stages.map { stages in
      .array(
        stages.map { ["pointer": .string($0.pointer), "events": .array($0.events.map(\.json))] })
    }
    return .object(reply)
  }

  func expectStages(_ pointers: [String]) { stages = pointers.map { ($0, []) } }

  /// What the runs do as they are taken down is no part of the simulation.
  func close() { isClosed = true }

  func record(_ assignment: Assignment) {
    guard !isClosed, case .value(let value, _) = assignment.content else { return }
    var values = subjects.take(assignment.subject.description)?.array ?? []
    values.append(JSON(minified: value))
    subjects[assignment.subject.description] = .array(values)
    count += 1
    bytes += value.count
  }

  func record(_ content: TimelineEvent.Content, inStage pointer: String? = nil) {
    guard !isClosed else { return }
    let event = TimelineEvent(at: clock.now - Instant(nanoseconds: 0), content)
    bytes += Page.framing + content.size
    if pointer == nil {
      events.append(event)
      count += 1
    } else if let index = stages?.firstIndex(where: { $0.pointer == pointer }) {
      stages?[index].events.append(event)
    }
  }
}

extension Transcript: Sink {
  package var isWritable: Bool { true }

  package func send(_ batch: Batch) {
    for value in batch.values { record(.value(value.bytes)) }
  }

  package func send(_ signal: Signal, from stream: StreamName, id: EventID?) {
    record(.signal(signal))
  }

  package func send(end completion: Completion, of stream: StreamName, id: EventID) {
    record(.signal(.completion(completion)))
  }

  package func send(trace event: TimelineEvent, ofStage pointer: String, suppressed: Int) {
    record(event.content, inStage: pointer)
  }

  package func flush() {}
}

extension TimelineEvent.Content {
  fileprivate var size: Int {
    switch self {
    case .value(let bytes): bytes.count
    case .signal(.warning(let error, _)), .signal(.completion(.failure(let error))):
      error.json.encoded.count
    default: 0
    }
  }
}
