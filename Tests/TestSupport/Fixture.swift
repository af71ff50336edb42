import Core
package import FoundationEssentials

/// Files by their paths from the root of the repository.
package enum Fixture {
  package static func text(at path: String) throws -> String {
    String(utf8: try Data(contentsOf: url(of: path)))
  }

  /// The JSON files directly in a folder.
  package static func paths(in folder: String) throws -> [String] {
    try FileManager.default.contentsOfDirectory(atPath: url(of: folder).path())
      .filter { $0.hasSuffix(".json") }.sorted().map { "\(folder)/\($0)" }
  }

  package static func url(of path: String) -> URL {
    var root = URL(filePath: #filePath)
    for _ in 1...3 { root.deleteLastPathComponent() }
    return root.appending(path: path)
  }
}
