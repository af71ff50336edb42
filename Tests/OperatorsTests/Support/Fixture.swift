import Core
import FoundationEssentials
import JSON

enum Fixture {
  /// Reads a file by its path from the root of the repository.
  static func text(at path: String) throws -> String {
    let root = (1...4).reduce(URL(filePath: #filePath)) { url, _ in url.deletingLastPathComponent()
    }
    return String(utf8: try Data(contentsOf: root.appending(path: path)))
  }
}

extension JSON {
  init(text: String) throws { try self.init(parsing: ArraySlice(text.utf8), maxDepth: 256) }
}

func pipeline(_ source: JSON, _ operators: JSON...) -> JSON {
  ["source": source, "operators": .array(operators)]
}
