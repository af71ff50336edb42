import FoundationEssentials
import TestSupport
import Testing

struct ReferencePageTests {
  @Test func thePageIsUpToDate() throws {
    let path = "docs/operators.md"
    let text = ReferencePage.text
    if ProcessInfo.processInfo.environment["WEIR_UPDATE_DOCS"] == "1" {
      try Data(text.utf8).write(to: Fixture.url(of: path))
    }
    let isUpToDate = try Fixture.text(at: path) == text
    #expect(isUpToDate, "\(path) is stale. Run `make docs`.")
  }
}
