import JSON

/// A call, what goes in, and what comes out. The tests run it, and the reference page shows it.
struct Example: Sendable {
  /// As it would stand in a definition.
  let call: JSON
  /// What is published. An operator reads the subject `in`.
  let input: Marbles
  let output: Marbles
  /// Further members of the test case, such as `demand`, `http` or `expectSubjects`.
  let setting: JSON.Object

  init(
    _ call: JSON, given input: Marbles = "", emits output: Marbles, with setting: JSON.Object = [:]
  ) {
    self.call = call
    self.input = input
    self.output = output
    self.setting = setting
  }

  /// In the form that `POST /simulate` and `weir test` take.
  func testCase(named name: String, as role: Catalogue.Role) -> JSON {
    let pipeline: JSON =
      switch role {
      case .source: ["source": call]
      case .operator: ["source": ["subject": .string(Marbles.defaultSubject)], "operators": [call]]
      }
    var members: JSON.Object = ["name": .string(name), "pipeline": pipeline]
    if !input.text.isEmpty { members["script"] = .array(input.script) }
    members["expect"] = .array(output.events)
    for (key, value) in setting { members[key] = value }
    return .object(members)
  }
}
