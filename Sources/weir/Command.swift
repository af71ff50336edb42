import Core
import Glibc

/// A mistake on the command line or in a variable.
struct UsageError: Error, CustomStringConvertible {
  let description: String

  init(_ description: String) { self.description = description }
}

/// A command of `weir`, whose properties are set by its flags.
protocol Command {
  static var summary: String { get }
  static var flags: [Flag<Self>] { get }
  /// Flags that this version must refuse rather than ignore, with the reason.
  static var unavailable: [String: String] { get }
  /// Where the arguments that are no flags go, if it takes any.
  static var operands: WritableKeyPath<Self, [String]>? { get }

  init()
  func run() throws
}

extension Command {
  static var unavailable: [String: String] { [:] }
  static var operands: WritableKeyPath<Self, [String]>? { nil }

  /// Reads the variables and then the flags, which win. Returns `nil` if it printed help instead.
  static func parse(_ arguments: ArraySlice<String>) throws(UsageError) -> Self? {
    if arguments.contains("--help") || arguments.contains("-h") {
      Console.print(help)
      return nil
    }
    var command = Self()
    let given = try command.split(arguments)
    for (name, reason) in unavailable where variable(variableName(ofFlag: name)) != nil {
      throw UsageError("\(variableName(ofFlag: name)) \(reason)")
    }
    for flag in flags where !given.contains(where: { $0.flag.name == flag.name }) {
      let names = [variableName(ofFlag: flag.name)] + (flag.name == "port" ? ["PORT"] : [])
      guard let name = names.first(where: { variable($0) != nil }), let text = variable(name) else {
        continue
      }
      try command.set(flag, to: text, givenAs: name)
    }
    for (flag, text) in given { try command.set(flag, to: text, givenAs: "--\(flag.name)") }
    return command
  }

  private mutating func split(_ arguments: ArraySlice<String>) throws(UsageError) -> [(
    flag: Flag<Self>, text: String
  )] {
    var given: [(Flag<Self>, String)] = []
    var rest = arguments
    while let argument = rest.popFirst() {
      if let operands = Self.operands, !argument.hasPrefix("-") {
        self[keyPath: operands].append(argument)
        continue
      }
      let parts = argument.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false)
      let spelling = String(parts[0])
      guard let flag = Self.flags.first(where: { "--\($0.name)" == spelling }) else {
        if let reason = Self.unavailable[String(spelling.dropFirst(2))] {
          throw UsageError("\(spelling) \(reason)")
        }
        let nearest = spelling.nearest(in: Self.flags.map { "--\($0.name)" })
        throw UsageError(
          "there is no flag \(spelling). "
            + (nearest.map { "Did you mean \($0)?" } ?? "See --help."))
      }
      if parts.count == 2 {
        given.append((flag, String(parts[1])))
      } else if flag.placeholder == nil {
        given.append((flag, "true"))
      } else if let text = rest.popFirst(), !text.hasPrefix("--") {
        given.append((flag, text))
      } else {
        throw UsageError("\(spelling) needs a value: \(flag.expectation).")
      }
    }
    return given
  }

  private mutating func set(_ flag: Flag<Self>, to text: String, givenAs name: String)
    throws(UsageError)
  {
    guard !flag.apply(&self, text) else { return }
    let shown = flag.name == "token" ? "that" : text.quoted
    throw UsageError("\(name) cannot be \(shown). It must be \(flag.expectation).")
  }

  private static var help: String {
    let rows = flags.map { flag in
      let usage = "  --\(flag.name) \(flag.placeholder ?? "")"
      return usage + String(repeating: " ", count: max(1, 26 - usage.count)) + flag.help
    }
    return """
      \(summary)

      Flags:
      \(rows.joined(separator: "\n"))

      Each flag is also a variable: --some-flag is WEIR_SOME_FLAG.
      """
  }

  private static func variableName(ofFlag name: String) -> String {
    "WEIR_" + String(name.uppercased().map { $0 == "-" ? "_" : $0 })
  }

  /// An empty variable counts as unset.
  private static func variable(_ name: String) -> String? {
    getenv(name).map { String(cString: $0) }.flatMap { $0.isEmpty ? nil : $0 }
  }
}
