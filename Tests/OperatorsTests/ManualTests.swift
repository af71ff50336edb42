import Core
import JSON
import TestSupport
import Testing

@testable import Operators

/// Holds docs/pipelines.md to what the code does.
struct ManualTests {
  private let manual: String

  init() throws { manual = try Fixture.text(at: "docs/pipelines.md") }

  @Test func everyBlockOfJSONIsADefinitionOrACaseThatHolds() throws {
    var block: String?
    var count = 0
    for line in manual.split(separator: "\n") {
      if line == "```json" {
        block = ""
      } else if line == "```", let text = block.take() {
        let json = try JSON(text: text)
        if json["expect"] != nil { try Case(json: json).check() }
        _ = try Pipeline(
          json["pipeline"] ?? json, limits: Limits(), library: Case(json: json).library())
        count += 1
      } else {
        block? += line
      }
    }
    #expect(count > 0)
  }
}
