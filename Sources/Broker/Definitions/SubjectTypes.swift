package import Core
package import JSON
import Subjects

/// Finds the type that a subject's values must have. It belongs to one loop, and keeps the types that
/// it has read, so that a publish does not parse one again.
package final class SubjectTypes {
  private static let maxCachedBytes = 256 << 10

  private let directory: SubjectDirectory
  private var cache: [[UInt8]: ValueType] = [:]
  private var cachedBytes = 0

  init(in directory: SubjectDirectory) { self.directory = directory }

  /// The type of the subject, or the one that it would be created with.
  package func type(of name: Name) -> ValueType? {
    guard let text = directory.type(of: name) else { return nil }
    if let type = cache[text] { return type }
    if cachedBytes > Self.maxCachedBytes {
      cache = [:]
      cachedBytes = 0
    }
    cachedBytes += text.count
    // It was checked when it was defined.
    cache[text] = try? ValueType(JSON(minified: text))
    return cache[text]
  }
}
