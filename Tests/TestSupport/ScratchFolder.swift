import FoundationEssentials

/// A folder that is removed with this object.
package final class ScratchFolder: Sendable {
  package let path: String

  package init() {
    path = FileManager.default.temporaryDirectory.appending(path: "weir-\(UUID())").path()
    try? FileManager.default.createDirectory(atPath: path, withIntermediateDirectories: true)
  }

  /// What a crash would leave of the other's files at this moment.
  package convenience init(copying other: ScratchFolder) throws {
    self.init()
    for (name, bytes) in try other.files() { try write(bytes, to: name) }
  }

  deinit { try? FileManager.default.removeItem(atPath: path) }

  package func files() throws -> [String: [UInt8]] {
    let names = try FileManager.default.contentsOfDirectory(atPath: path)
    let contents = try names.map { Array(try Data(contentsOf: URL(filePath: "\(path)/\($0)"))) }
    return Dictionary(uniqueKeysWithValues: zip(names, contents))
  }

  package func write(_ bytes: [UInt8], to name: String) throws {
    try Data(bytes).write(to: URL(filePath: "\(path)/\(name)"))
  }
}
