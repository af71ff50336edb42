import CProcess
import Core
import Glibc
import Secrets

/// Reads the values of secrets from the variables `WEIR_SECRET_NAME` and the folder of `--secrets`.
struct SecretSource: Sendable {
  private static let variablePrefix = "WEIR_SECRET_"
  private static let maxSize = 64 << 10
  private static let byteOrderMark: [UInt8] = [0xEF, 0xBB, 0xBF]

  let folder: String?
  /// Is told of each secret that is left out, or that is likely to be a mistake.
  let warn: @Sendable (String) -> Void

  /// Throws only if the folder cannot be read. A variable goes before a file of the same name.
  func read() throws(UsageError) -> [String: String] {
    var values = variables()
    if let folder {
      for name in try Self.names(in: folder) where values[name] == nil {
        do {
          values[name] = try Self.secret(at: "\(folder)/\(name)")
        } catch {
          warn("the secret \(name) is not set, since its file \(error.advice)")
        }
      }
    }
    for (name, value) in values
    where value.first?.isWhitespace == true || value.last?.isWhitespace == true {
      warn("the secret \(name) begins or ends with a space or a line break, which is part of it")
    }
    return values
  }

  private func variables() -> [String: String] {
    var values: [String: String] = [:]
    var next = weir_environment()
    while let entry = next?.pointee {
      next = next?.successor()
      let variable = String(utf8: String(cString: entry).utf8.prefix { $0 != UInt8(ascii: "=") })
      guard variable.hasPrefix(Self.variablePrefix), let text = getenv(variable) else { continue }
      let name = String(variable.dropFirst(Self.variablePrefix.count))
      guard SecretReference.isValid(name: name), let value = String(validatingCString: text) else {
        warn(
          "\(variable) is left out. A secret is UTF-8 text, and its name has only A-Z, 0-9 and _")
        continue
      }
      if !value.isEmpty { values[name] = value }
    }
    return values
  }

  /// Files with other names are passed over, such as the `..data` of a volume in Kubernetes.
  private static func names(in folder: String) throws(UsageError) -> [String] {
    guard let directory = opendir(folder) else {
      throw UsageError(
        "cannot read \(folder): \(String(cString: strerror(errno))). Check --secrets.")
    }
    defer { closedir(directory) }
    var names: [String] = []
    while let entry = readdir(directory) {
      // An entry may be shorter than its type, so its name is read in place.
      let offset = MemoryLayout<dirent>.offset(of: \.d_name) ?? 0
      names.append(
        String(cString: (UnsafeRawPointer(entry) + offset).assumingMemoryBound(to: CChar.self)))
    }
    return names.filter(SecretReference.isValid)
  }

  /// The file's text, less a byte order mark and a final line break.
  private static func secret(at path: String) throws(Mistake) -> String {
    var bytes = try contents(of: path)[...]
    if bytes.starts(with: byteOrderMark) { bytes.removeFirst(byteOrderMark.count) }
    if bytes.last == UInt8(ascii: "\n") { bytes.removeLast() }
    if bytes.last == UInt8(ascii: "\r") { bytes.removeLast() }
    // UTF-16 without a byte order mark shows only by its zeros.
    guard !bytes.contains(0), let text = String(validating: bytes, as: UTF8.self) else {
      throw Mistake("is not UTF-8 text. Save it as UTF-8")
    }
    guard !text.isEmpty else { throw Mistake("is empty") }
    return text
  }

  private static func contents(of path: String) throws(Mistake) -> [UInt8] {
    // Opening a pipe would otherwise wait for its writer.
    let descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
    defer { if descriptor >= 0 { close(descriptor) } }
    var bytes: [UInt8] = []
    var piece = [UInt8](repeating: 0, count: 4096)
    while bytes.count <= maxSize {
      let count = descriptor < 0 ? -1 : Glibc.read(descriptor, &piece, piece.count)
      guard count >= 0 else { throw Mistake("cannot be read: \(String(cString: strerror(errno)))") }
      if count == 0 { return bytes }
      bytes += piece[..<count]
    }
    throw Mistake("is over \(maxSize.byteSizeDescription)")
  }
}
