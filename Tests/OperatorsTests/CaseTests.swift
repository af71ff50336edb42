import JSON
import Operators
import Testing

struct CaseTests {
  private static let files = [
    "apps", "batch", "combine", "errors", "expressions", "filter", "reduce", "sources", "time",
    "transform",
  ]

  /// The broker's tests run these too, but only here do they yield and restore at every step.
  private static func casesThatNeedNoBroker() throws -> [Case] {
    try ["batch", "combine", "errors", "filter", "reduce", "time", "transform"]
      .flatMap { try Case.load($0, in: "Tests/Cases") }.filter { $0.json["http"] == nil }
  }

  @Test(arguments: try files.flatMap(Case.load) + casesThatNeedNoBroker())
  func givesTheExpectedEvents(_ example: Case) throws {
    try example.check()
    try example.check(budget: 1)
    try example.check(savesPerRestore: 1)
    try example.check(budget: 1, savesPerRestore: 1)
    try example.check(budget: 1, savesPerRestore: 5)
  }
}
