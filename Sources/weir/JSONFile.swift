import Bodies
import Broker
import Core
import Glibc
import Operators

/// A file of definitions or of test cases. It is read as a body is, so that byte order marks and
/// UTF-16 are understood.
struct JSONFile: Sendable {
  let path: String

  func read<Content>(limits: Limits, _ content: (DefinitionNode) throws -> Content) throws
    -> Content
  {
    var limits = limits
    limits.body = .max
    // A value may be nested as deep as the limit allows, within a case or a definition.
    limits.jsonDepth += 8
    do {
      let document = try BodyReader.document(
        in: bytes()[...], encoding: .plain, limit: .max, limits: limits)
      return try content(Definitions.root(ofMinified: document))
    } catch let error as BodyError {
      throw UsageError("\(path): " + (error.line == nil ? "the file is empty." : error.message))
    } catch let error as DefinitionError {
      throw refusal(error)
    }
  }

  func refusal(_ error: DefinitionError) -> UsageError {
    UsageError("\(path)\(error.pointer.isEmpty ? "" : ", at \(error.pointer)"): \(error.message)")
  }

  private func bytes() throws(UsageError) -> [UInt8] {
    var bytes = [UInt8]()
    var piece = [UInt8](repeating: 0, count: 64 << 10)
    let descriptor = open(path, O_RDONLY | O_CLOEXEC)
    defer { close(descriptor) }
    while true {
      let count = descriptor < 0 ? -1 : Glibc.read(descriptor, &piece, piece.count)
      guard count >= 0 else {
        let reason = String(cString: strerror(errno))
        throw UsageError("cannot read \(path): \(reason)")
      }
      if count == 0 { return bytes }
      bytes += piece[..<count]
    }
  }
}
