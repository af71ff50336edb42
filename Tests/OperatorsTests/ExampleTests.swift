import JSON
import Testing

@testable import Operators

struct ExampleTests {
  private static let examples = Catalogue.listings.map { Case(json: $0.testCase) }

  /// The others need the simulator, which runs them all from docs/operators.md.
  @Test(arguments: examples.filter { $0.json["pipelines"] == nil && $0.json["http"] == nil })
  func anEntrysExampleHolds(_ example: Case) throws {
    try example.check()
    try example.check(budget: 1, savesPerRestore: 1)
  }
}
