import Core
import JSON
import TestSupport
import Testing

@testable import Operators

/// Holds docs/pipelines.md and the catalogue's own examples to what the code does.
struct ManualTests {
  private let manual: String

  init() throws { manual = try Fixture.text(at: "docs/pipelines.md") }

  private var entries: [Entry] {
    Catalogue.sources.map { $0.entry } + Catalogue.operators.map { $0.entry }
  }

  @Test func everyBlockOfJSONIsADefinitionOrACaseThatHolds() throws {
    var block: String?
    var count = 0
    for line in manual.split(separator: "\n") {
      if line == "```json" {
        block = ""
      } else if line == "```", let text = block.take() {
        let json = try JSON(text: text)
        if json["expect"] != nil { try Case(json: json).check() }
        _ = try Pipeline(json["pipeline"] ?? json, limits: Limits())
        count += 1
      } else {
        block? += line
      }
    }
    #expect(count > 0)
  }

  @Test func everyEntryHasARowWithItsExample() throws {
    let rows = manual.split(separator: "\n").map { $0.split(separator: "`") }
    let examples = rows.compactMap { $0.first == "| " ? try? JSON(text: String($0[1])) : nil }
    #expect(Set(examples) == Set(entries.map(\.example)))
  }

  @Test func everyEntrysExampleIsValid() throws {
    for source in Catalogue.sources {
      _ = try Pipeline(pipeline(source.entry.example), limits: Limits())
    }
    for stage in Catalogue.operators {
      _ = try Pipeline(pipeline("never", stage.entry.example), limits: Limits())
    }
  }
}
