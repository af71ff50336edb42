import JSON
import Operators
import Testing

struct CaseTests {
  private static let files = [
    "apps", "batch", "combine", "expressions", "filter", "sources", "time", "transform",
  ]

  @Test(arguments: try files.flatMap(Case.load))
  func givesTheExpectedEvents(_ example: Case) throws {
    try example.check()
    try example.check(budget: 1)
    try example.check(restoring: true)
  }
}
