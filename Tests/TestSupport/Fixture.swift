import Core
import FoundationEssentials

package enum Fixture {
  /// Reads a file by its path from the root of the repository.
  package static func text(at path: String) throws -> String {
    var root = URL(filePath: #filePath)
    for _ in 1...3 { root.deleteLastPathComponent() }
    return String(utf8: try Data(contentsOf: root.appending(path: path)))
  }
}
