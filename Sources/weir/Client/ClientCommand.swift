import ClientCommands
import Core

/// A command that calls a running server. Its work is done in `ClientCommands`.
protocol ClientCommand: Command {
  var server: ServerOptions { get set }
}

extension ClientCommand {
  /// - Parameter retryDefault: How long the command tries by default, for the help.
  static func serverFlags(retryDefault: String) -> [Flag<Self>] {
    [
      .value(
        "url", "URL", \.server.url, "Where it is (http://localhost:8080)",
        expecting: "a URL such as http://localhost:8080", parse: ServerOptions.baseURL
      ).under("The server"),
      .text(
        "token", "TOKEN", \.server.token, "The admin's token, or a signed one",
        expecting: "a token, with no spaces", isSecret: true
      ) { (33..<127).contains($0) },
      .text(
        "ca-file", "FILE", \.server.certificatesPath, "The PEM certificates to trust for https",
        expecting: "a path"),
      .optional(
        "retry-for", "TIME", \.server.retryTimeout,
        "How long to try while it is away (\(retryDefault))", expecting: Interval.syntax,
        parse: Interval.init),
    ]
  }

  /// Reads an operand that has to be a name.
  static func name(_ text: String) throws(UsageError) -> Name {
    guard let name = Name(text) else {
      throw UsageError("\(text.quoted) is not a name. Use \(Name.syntax).")
    }
    return name
  }
}

extension Flag {
  /// For a setting that is `nil` until it is given.
  static func optional<Value>(
    _ name: String, _ placeholder: String, _ path: WritableKeyPath<Options, Value?>, _ help: String,
    expecting expectation: String, parse: @escaping (String) -> Value?
  ) -> Self {
    value(name, placeholder, path, help, expecting: expectation) { parse($0).map(Optional.some) }
  }

  static func limit(_ path: WritableKeyPath<Options, Int?>, _ help: String) -> Self {
    optional("limit", "N", path, help, expecting: "a whole number, 0 or more") {
      Int(digits: $0.utf8)
    }
  }
}
