import Broker
import Core
import Glibc
import JSON
import Operators
import Reactor
import Simulation

/// Runs the cases of test files on the virtual clock.
struct Test: Command {
  static let summary = """
    Usage: weir test [FLAG...] FILE...

    Runs pipeline test cases on a virtual clock. Exits with 1 if one fails.
    """

  static var flags: [Flag<Self>] {
    [
      .text(
        "load", "FILE", \.definitionsPath, "Subjects and pipelines that the cases may name",
        expecting: "a path"
      )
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
      try definitionsPath.map {
        try JSONFile(path: $0).read(limits: limits, Definitions.init(file:))
      } ?? Definitions()
    // All are read first, so that a bad file is not lost among the results.
    let files = try paths.map { path in
      try JSONFile(path: path).read(limits: limits) { root in
        guard root.json.array?.isEmpty == false else {
          throw root.expected("an array of one or more cases")
        }
        return try root.elements().map { try TestCase($0, limits: limits) }
      }
    }

    var passed = 0
    var failed = 0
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
}
