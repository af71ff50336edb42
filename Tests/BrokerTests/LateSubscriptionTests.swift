import Broker
import Core
import JSON
import Log
import Subjects
import Testing

/// A run that is behind subscribes as of the event that caused it, so its output does not depend on
/// how far behind it is.
struct LateSubscriptionTests {
  private static let room: JSON = ["subject": ["$jq": #""room.\($outer)""#]]
  private static let count: JSON = [
    "source": ["subject": ["name": "room.a", "from": "-1"]],
    "operators": ["first", ["map": ". + 1"]],
  ]
  private static let rooms: JSON = ["subject": "rooms"]

  /// Steps such as `room.a=1`, `rooms.`, which finishes a subject, and `rooms!`, which fails it.
  private func output(of source: JSON, _ operators: [JSON], after steps: String, isBehind: Bool)
    throws -> [String]
  {
    let world = World()
    try world.define("current.*", ["kind": "currentValue"])
    try world.define(pipeline: "p", ["source": source, "operators": .array(operators)])
    world.publish("current.room", "a")
    world.publish("room.a", 0)
    let reader = try world.subscribe(.pipeline(named: "p"))
    for step in steps.split(separator: " ") {
      let parts = step.split(separator: "=").map(String.init)
      if parts.count == 2 {
        world.submit(
          Change(
            to: name(parts[0]), values: batch([Int(parts[1]).map { JSON($0) } ?? .string(parts[1])])
          ))
      } else {
        let ending: Ending =
          step.last == "." ? .finished : .failed(error: Array(#"{"code":"x"}"#.utf8))
        world.submit(Change(to: name(String(step.dropLast())), ending: ending))
      }
      if !isBehind { world.settle() }
    }
    world.settle()
    return reader.take().map { $0.replacing("p=", with: "") }
  }

  @Test(
    arguments: [
      (rooms, [["flatMap": room]], "room.a=1 rooms=a room.a=2 room.b=3 rooms=b room.b=4", "2 4"),
      (rooms, [["flatMap": ["subject": "room.*"]]], "room.a=1 rooms=a room.a=2 room.b=3", "2 3"),
      (
        rooms, [["flatMap": ["source": room, "operators": [["prepend": ["just": 9]]]]]],
        "room.a=1 rooms=a room.a=2", "9 2"
      ),
      (
        rooms, [["flatMap": ["subject": ["name": "x", "from": "-1"]]]], "x=1 x=2 rooms=a x=3 x=4",
        "2 3 4"
      ),
      (
        rooms, [["flatMap": ["maxPublishers": 1, "publisher": count]], ["assign": "room.a"]],
        "rooms=a rooms=a rooms=a", "1 2 3"
      ),
      (
        rooms,
        [
          [
            "flatMap": [
              "maxPublishers": 1, "publisher": ["source": room, "operators": [["prefix": 1]]],
            ]
          ]
        ],
        "rooms=a rooms=b room.b=1 room.a=2 room.b=3", "2 3"
      ),
      (rooms, [["switchToLatest": room]], "room.a=1 rooms=a room.a=2", "2"),
      (
        rooms, [["switchToLatest": room]], "rooms=a room.a=1 room.b=2 rooms=b room.a=3 room.b=4",
        "1 4"
      ),
      (["subject": "current.room"], [["switchToLatest": room]], "room.a=1", "1"),
      (
        rooms, [["groupBy": ["key": ".", "operators": [["flatMap": room]]]]],
        "room.a=1 rooms=a room.a=2", "2"
      ),
      (rooms, [["append": ["subject": "room.a"]]], "room.a=1 rooms. room.a=2", "2"),
      (rooms, [["catch": ["subject": "room.a"]]], "room.a=1 rooms! room.a=2", "2"),
      (
        ["subject": "room.a"], [["tryMap": "6 / ."], ["retry": 1]], "room.a=1 room.a=0 room.a=2",
        "6 3"
      ),
    ] as [(JSON, [JSON], String, String)])
  func itMissesNothingAndRepeatsNothing(
    source: JSON, operators: [JSON], steps: String, expected: String
  ) throws {
    for isBehind in [false, true] {
      let output = try output(of: source, operators, after: steps, isBehind: isBehind)
      #expect(output.joined(separator: " ") == expected, "behind: \(isBehind)")
    }
  }
}
