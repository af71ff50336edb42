import Foundation
import JSON
import Testing

/// JSONTestSuite, by Nicolas Seriot. It is read from beside the checkout, or from `WEIR_SHARED`.
struct MinifierCorpusTests {
  private struct Document: Decodable {
    let name: String
    let valid: Bool
    let base64: Data
  }

  private static let shared =
    ProcessInfo.processInfo.environment["WEIR_SHARED"].map { URL(filePath: $0) }
    ?? URL(filePath: #filePath).appending(path: "../../../../shared").standardized

  @Test(.enabled(if: FileManager.default.fileExists(atPath: shared.path), "needs ../shared"))
  func everyVerdictHolds() throws {
    let corpus = try Data(contentsOf: Self.shared.appending(path: "public/json-parsing.json"))
    let documents = try JSONDecoder().decode([Document].self, from: corpus)
    #expect(!documents.isEmpty)
    for document in documents {
      let minified = try? Minifier.single(ArraySlice(document.base64), maxDepth: 256)
      #expect((minified != nil) == document.valid, "\(document.name)")
    }
  }
}
