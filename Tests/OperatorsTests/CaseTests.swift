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
    let files = [
      "batch", "bucket", "combine", "errors", "filter", "lookup", "own-operators", "reduce", "time",
      "transform", "types",
    ]
    // The fake environment has no remotes, settings of subjects, retained values or shared runs.
    return try files.flatMap { try Case.load($0, in: "Tests/Cases") }.filter {
      $0.json["http"] == nil && $0.json["subjects"] == nil
        && $0.json["pipeline"]?["source"]?["subject"]?["from"] == nil
        && $0.json["pipelines"]?.object?.values.contains { $0["share"] != nil } != true
    }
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
