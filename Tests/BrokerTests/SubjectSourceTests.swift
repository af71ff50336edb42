import Broker
import Core
import JSON
import Log
import Operators
import Streams
import Subjects
import TestSupport
import Testing

/// The timelines that hinge on real subjects: their kinds, `from`, `buffer` and patterns.
struct SubjectSourceTests {
  struct Case: CustomTestStringConvertible {
    let json: JSON
    var testDescription: String { json["name"]?.string ?? "" }
  }

  static func cases() throws -> [Case] {
    let text = try Fixture.text(at: "Tests/BrokerTests/Cases/subjects.json")
    return try #require(JSON(parsing: ArraySlice(text.utf8), maxDepth: 32).array).map(Case.init)
  }

  let world = World(loops: 1)

  /// An operator with state makes the same pipeline a run, which reads its source another way.
  @Test(arguments: try cases(), [nil, ["prefix": 1000]] as [JSON?])
  func givesTheExpectedEvents(_ example: Case, lastOperator: JSON?) throws {
    let json = example.json
    for (subject, definition) in json["subjects"]?.object ?? [:] {
      try world.define(subject, definition)
    }
    var definition = try #require(json["pipeline"]?.object)
    definition["operators"] = .array(
      (definition["operators"]?.array ?? []) + [lastOperator].compactMap { $0 })

    let (script, start) = (json["script"]?.array ?? [], json["subscribeAt"]?.int ?? 0)
    let early = script.prefix { $0["at"]?.int ?? 0 < start }
    for step in early { try perform(step, for: nil) }
    wait(until: start)
    var request = SubscriptionRequest(
      .run(try Pipeline(.object(definition), limits: world.limits), []))
    request.demand = Demand(json["demand"]?.int ?? .max)
    var events: [JSON] = []
    let recorder = try Recorder(request, on: world.port) { events.append(describe($0)) }
    for step in script.dropFirst(early.count) { try perform(step, for: recorder) }
    wait(until: 60_000)
    #expect(JSON.array(events) == json["expect"])
  }

  private var now: Int { world.clock.now.nanoseconds / 1_000_000 }

  private func wait(until millisecond: Int) { world.wait(.milliseconds(millisecond - now)) }

  private func perform(_ step: JSON, for recorder: Recorder?) throws {
    wait(until: try #require(step["at"]?.int))
    guard let subject = step["subject"]?.string else {
      return world.request(try #require(step["request"]?.int), for: try #require(recorder))
    }
    if let value = step["value"] {
      world.publish(subject, value)
    } else {
      world.end(subject, step["fail"].map { .failed(error: $0.encoded) } ?? .finished)
    }
  }

  private func describe(_ event: Recorder.Event) -> JSON {
    switch event.content {
    case .value(let value): ["at": JSON(now), "value": value]
    case .control(.gap(let missed)): ["at": JSON(now), "gap": JSON(missed ?? -1)]
    case .control(.completion(.finished)): ["at": JSON(now), "finish": true]
    case .control(.completion(.failure(let error))):
      ["at": JSON(now), "fail": ["code": .string(error.code)]]
    case .control: .string(event.summary)
    }
  }
}
