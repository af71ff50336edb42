import ClientCommands
import Core

/// Prints the values of a subject, of the subjects of a pattern, or of a pipeline.
struct Sub: ClientCommand {
  static let summary = """
    Usage: weir sub [FLAG...] NAME|PATTERN
           weir sub [FLAG...] --pipeline NAME

    Prints one JSON value a line, and resumes by itself. Gaps go to standard error. Exits with 0 if
    the stream finishes, and with 1 if it fails.
    """

  static var flags: [Flag<Self>] {
    [
      .optional(
        "pipeline", "NAME", \.pipeline, "Read this pipeline", expecting: Name.syntax,
        parse: Name.init),
      Flag(name: "param", placeholder: "KEY=VALUE", help: "A parameter of it. May be repeated") {
        sub, text throws(Mistake) in
        guard let equals = text.firstIndex(of: "=") else { throw Mistake("It must be KEY=VALUE.") }
        sub.parameters.append((String(text[..<equals]), String(text[equals...].dropFirst())))
      },
      .text(
        "from", "PLACE", \.start, "start, now, -N, a duration, a time or an event id",
        expecting: ReadOptions.Start.syntax),
      .limit(\.limit, "Exit after this many values"),
      .toggle("envelope", \.printsEnvelopes, "Print each value with its id and time"),
    ] + serverFlags(retryDefault: "for ever")
  }

  static var operands: WritableKeyPath<Self, [String]>? { \.patterns }

  var server = ServerOptions()
  var patterns: [String] = []
  var pipeline: Name?
  var parameters: [(key: String, value: String)] = []
  var start: String?
  var limit: Int?
  var printsEnvelopes = false

  func run() throws {
    try Subscriber(
      to: source(), from: start, limit: limit, printsEnvelopes: printsEnvelopes, on: server
    ).run()
  }

  private func source() throws(UsageError) -> Subscriber.Source {
    if let pipeline, patterns.isEmpty { return .pipeline(pipeline, parameters: parameters) }
    guard pipeline == nil, patterns.count == 1 else {
      throw UsageError("give one name, one pattern in quotes, or --pipeline. See weir sub --help.")
    }
    guard parameters.isEmpty else { throw UsageError("--param needs --pipeline.") }
    guard let pattern = NamePattern(patterns[0]) else {
      throw UsageError("\(patterns[0].quoted) is not a name. Use \(NamePattern.syntax).")
    }
    return .subjects(pattern)
  }
}
