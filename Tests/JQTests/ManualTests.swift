import FoundationEssentials
import JQ
import JSON
import Testing

/// The examples of jq's manual. They are not ours to ship, so this runs only where they are found.
struct ManualTests {
  static let file: Data? = {
    let beside = URL(filePath: #filePath).appending(path: "../../../../shared").standardized.path
    let shared = ProcessInfo.processInfo.environment["WEIR_SHARED"] ?? beside
    return FileManager.default.contents(atPath: shared + "/public/jq-manual.json")
  }()

  @Test(.enabled(if: file != nil))
  func agreesWithTheManual() throws {
    let examples = try JSON(parsing: Array(#require(Self.file))[...], maxDepth: 256)
    for example in try #require(examples.array) {
      let program = try #require(example["pipeline"]?["operators"]?.array?.first?["tryMap"]?.string)
      let input = try #require(example["pipeline"]?["source"]?["just"])
      let expected = example["expect"]?.array?.compactMap { $0["value"] }
      do {
        let actual = try results(of: program, on: input)
        #expect(actual == expected, "\(program)")
      } catch {
        Issue.record(error, "\(program)")
      }
    }
  }
}
