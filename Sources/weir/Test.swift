import Bodies
import Broker
import Core
import Glibc
import JSON
import Operators

/// Runs the cases of test files on the virtual clock.
struct Test: Command {
  static let summary = """
    Usage: weir test [FLAG...] FILE...

    Runs pipeline test cases on a virtual clock. Exits with 1 if one fails.
    """

  static var flags: [Flag<Self>] {
    [
      .value(
        "load", "FILE", \.definitionsPath, "Subjects and pipelines that the cases may name",
        expecting: "a path"
      ) { $0 }
    ]
  }

  static var operands: WritableKeyPath<Self, [String]>? { \.paths }

  var definitionsPath: String?
  var paths: [String] = []

  func run() throws {
    guard !paths.isEmpty else {
      throw UsageError("give at least one test file. See weir test --help.")
    }
    let limits = Limits()
    let library =
      try definitionsPath.map { try Self.read($0, Definitions.init(file:)) } ?? Definitions()
    // All are read first, so that a bad file is not lost among the results.
    let files = try paths.map { path in
      try Self.read(path) { root in
        guard root.json.array?.isEmpty == false else {
          throw root.expected("an array of one or more cases")
        }
        return try root.elements().map { try TestCase($0, limits: limits) }
      }
    }

    var (passed, failed) = (0, 0)
    for (path, cases) in zip(paths, files) {
      for test in cases {
        guard let fault = test.fault(limits: limits, library: library) else {
          passed += 1
          continue
        }
        failed += 1
        Console.print("FAILED \(path): \(test.name)\n\(fault)\n")
      }
    }
    Console.print("\(passed) passed, \(failed) failed")
    if failed > 0 { exit(1) }
  }

  /// Reads a JSON file as it would a body, so that byte order marks and UTF-16 are understood.
  private static func read<Content>(_ path: String, _ content: (DefinitionNode) throws -> Content)
    throws -> Content
  {
    var limits = Limits()
    limits.body = .max
    // A value may be nested as deep as the limit allows, within a case.
    limits.jsonDepth += 8
    do {
      let document = try BodyReader.document(
        in: bytes(at: path)[...], contentType: nil, limits: limits)
      return try content(DefinitionNode(JSON(minified: document)))
    } catch let error as BodyError {
      throw UsageError("\(path): " + (error.line == nil ? "the file is empty." : error.message))
    } catch let error as DefinitionError {
      throw UsageError(
        "\(path)\(error.pointer.isEmpty ? "" : ", at \(error.pointer)"): \(error.message)")
    }
  }

  private static func bytes(at path: String) throws(UsageError) -> [UInt8] {
    var (bytes, piece) = ([UInt8](), [UInt8](repeating: 0, count: 64 << 10))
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
