import ClientCommands
import Core

/// Runs a command for each value of a group.
struct Work: ClientCommand {
  static let summary = """
    Usage: weir work [FLAG...] GROUP -- COMMAND [ARGUMENT...]

    Runs the command for each value of a group, with no shell, and with the value's JSON on standard
    input. If it exits with 0 the value is acknowledged. Otherwise the group tries it again later.
    """

  static var flags: [Flag<Self>] {
    [
      .number("jobs", \.jobs, in: 1...256, "How many commands may run at once (1)"),
      .limit(\.limit, "Exit after running the command this many times"),
    ] + serverFlags(retryDefault: "for ever")
  }

  static var operands: WritableKeyPath<Self, [String]>? { \.groupAndCommand }

  var server = ServerOptions()
  var jobs = 1
  var limit: Int?
  var groupAndCommand: [String] = []

  func run() throws {
    guard groupAndCommand.count >= 2 else {
      throw UsageError("give a group, then --, and then a command. See weir work --help.")
    }
    try WorkerPool(
      running: Array(groupAndCommand.dropFirst()), for: Self.name(groupAndCommand[0]), limit: limit,
      on: server
    ).run(jobs: jobs)
  }
}
