import ClientCommands
import Core

/// Publishes files or standard input.
struct Pub: ClientCommand {
  static let summary = """
    Usage: weir pub [FLAG...] NAME [FILE...]

    Publishes the JSON values in the files, or in standard input, to a subject: in order, each once,
    and through a restart of the server.
    """

  static var flags: [Flag<Self>] {
    [
      .value(
        "as", "FORMAT", \.format, "json, lines of text, or the items of an array (json)",
        expecting: "json, lines or items", parse: InputFormat.init),
      .toggle("finish", \.finishes, "Finish the subject after the last value"),
    ] + serverFlags(retryDefault: "5m")
  }

  static var operands: WritableKeyPath<Self, [String]>? { \.nameAndPaths }

  var server = ServerOptions()
  var format = InputFormat.json
  var finishes = false
  var nameAndPaths: [String] = []

  func run() throws {
    guard let subject = try nameAndPaths.first.map(Self.name) else {
      throw UsageError("give the name of a subject. See weir pub --help.")
    }
    guard server.retryTimeout ?? .zero <= Publisher.longestRetryTimeout else {
      throw UsageError(
        "--retry-for cannot be over \(Publisher.longestRetryTimeout) here. "
          + "A later attempt could publish values twice.")
    }
    try Publisher(of: Array(nameAndPaths.dropFirst()), as: format, to: subject, on: server)
      .run(thenFinish: finishes)
  }
}
