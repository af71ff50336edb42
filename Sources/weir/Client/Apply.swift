import ClientCommands
import Core
import JSON
import Operators

/// Loads a file of definitions into a running server.
struct Apply: ClientCommand {
  static let summary = """
    Usage: weir apply [FLAG...] FILE

    Defines the file's subjects, pipelines and groups, all or nothing, and prints what has changed.
    What the file leaves out stays. The file - is standard input.
    """

  static var flags: [Flag<Self>] {
    [.toggle("dry-run", \.isDryRun, "Only check the file, and print what would change")]
      + serverFlags(retryDefault: "1m")
  }

  static var operands: WritableKeyPath<Self, [String]>? { \.paths }

  var server = ServerOptions()
  var isDryRun = false
  var paths: [String] = []

  func run() throws {
    guard paths.count == 1 else { throw UsageError("give one file. See weir apply --help.") }
    let file = JSONFile(path: paths[0] == "-" ? "/dev/stdin" : paths[0])
    // The server's limits are unknown here, so it is left to refuse what is too deep.
    var limits = Limits()
    limits.jsonDepth = Limits.deepestJSON
    let definitions = try file.read(limits: limits) { $0.json }
    try DefinitionSender(to: server).apply(definitions, from: file.path, isDryRun: isDryRun)
  }
}
