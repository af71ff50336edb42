package import Broker
package import Core
import JSON
package import Operators

/// A scenario with a name, and the events that it should give.
package struct TestCase {
  package let name: String
  private let scenario: Scenario
  private let expected: [JSON]
  private let expectedSubjects: [(key: String, node: DefinitionNode)]

  package init(_ node: DefinitionNode, limits: Limits) throws(DefinitionError) {
    scenario = try Scenario(node, limits: limits)
    name = try node.required("name").string()
    let events = try node.required("expect").elements()
    for event in events {
      try event.checkMembers(among: ["at", "value", "finish", "fail", "gap", "reset", "warning"])
      guard event["at"] != nil, event.json.object?.count == 2 else {
        throw event.error(
          "An event has \"at\" and one of value, finish, fail, gap, reset and warning.")
      }
    }
    expected = events.map(\.json)
    expectedSubjects = try node["expectSubjects"]?.members() ?? []
    for (_, values) in expectedSubjects { _ = try values.elements() }
  }

  /// Runs the case. Returns what is wrong with it, for people, or `nil` if it holds.
  package func fault(limits: Limits, library: Definitions = Definitions()) -> String? {
    let transcript: Transcript
    do {
      transcript = try Simulator.run(scenario, limits: limits, library: library)
    } catch {
      switch error {
      case .invalid(let error): return "At \(error.pointer): \(error.message)"
      case .tooLarge(let limit), .tooMuchHistory(let limit):
        return "The simulation went past \(limit)."
      }
    }
    var faults: [String] = []
    let actual = transcript.events.map(\.json)
    if !expected.elementsEqual(actual, by: Self.matches) {
      faults.append(
        TimelineDiff(expected: expected, actual: actual, matching: Self.matches).description)
    }
    for (subject, values) in expectedSubjects {
      let published = transcript.subjects[subject] ?? []
      if published != values.json {
        faults.append("On \(subject), expected \(values.json) but got \(published).")
      }
    }
    return faults.isEmpty ? nil : faults.joined(separator: "\n")
  }

  /// An expected error need give only some of the members.
  private static func matches(expected: JSON, actual: JSON) -> Bool {
    (expected.object ?? [:]).allSatisfy { key, value in
      guard key == "fail" || key == "warning", let members = value.object, let error = actual[key]
      else {
        return actual[key] == value
      }
      return members.allSatisfy { error[$0.key] == $0.value }
    }
  }
}
