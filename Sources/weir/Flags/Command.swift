import Core
import Glibc
import Reactor

/// A mistake on the command line or in a variable.
struct UsageError: Error, CustomStringConvertible {
  let description: String

  init(_ description: String) { self.description = description }
}

/// A command of `weir`, whose properties are set by its flags.
protocol Command {
  static var summary: String { get }
  static var flags: [Flag<Self>] { get }
  /// Where the arguments that are no flags go, if it takes any.
  static var operands: WritableKeyPath<Self, [String]>? { get }

  init()
  func run() throws
}

extension Command {
  static var operands: WritableKeyPath<Self, [String]>? { nil }

  /// Reads the variables and then the flags, which win. Returns `nil` if it printed help instead.
  static func parse(_ arguments: ArraySlice<String>) throws(UsageError) -> Self? {
    // What follows `--` may be another program's command line.
    let own = arguments.prefix { $0 != "--" }
    if own.contains("--help") || own.contains("-h") {
      Console.print(help)
      return nil
    }
    if own.contains("--version") {
      Console.print("weir \(Weir.version)")
      return nil
    }
    var command = Self()
    let given = try command.split(arguments)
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
      if argument == "--", let operands = Self.operands {
        self[keyPath: operands] += rest
        break
      }
      if let operands = Self.operands, argument == "-" || !argument.hasPrefix("-") {
        self[keyPath: operands].append(argument)
        continue
      }
      // It may be half of a secret that lacked its quotes, so it is not shown.
      guard argument.hasPrefix("-") else {
        let place = given.last.map { "after --\($0.0.name)" } ?? "first"
        throw UsageError("the argument that comes \(place) is no flag. See --help.")
      }
      let parts = argument.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false)
      let spelling = String(parts[0])
      if let space = spelling.firstIndex(where: \.isWhitespace) {
        throw UsageError(
          "give \(spelling[..<space]) and its value as two arguments, or join them with =.")
      }
      guard let flag = Self.flags.first(where: { "--\($0.name)" == spelling }) else {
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
        throw UsageError(
          "\(spelling) needs a value: \(spelling) \(flag.placeholder ?? ""). See --help.")
      }
    }
    return given
  }

  private mutating func set(_ flag: Flag<Self>, to text: String, givenAs name: String)
    throws(UsageError)
  {
    do throws(Mistake) {
      // cmd.exe keeps single quotes, and Docker's --env-file keeps both kinds.
      if text.count > 1, text.first == text.last, text.first == "'" || text.first == "\"" {
        throw Mistake("The quotes around it were passed on to Weir. Leave them out.")
      }
      try flag.apply(&self, text)
    } catch {
      throw UsageError("\(name) cannot be \(flag.isSecret ? "that" : text.quoted). \(error.advice)")
    }
  }

  private static var help: String {
    var lines = [summary]
    for (index, flag) in flags.enumerated() {
      if index == 0 || flag.heading != nil { lines += ["", "\(flag.heading ?? "Flags"):"] }
      let usage = "  --\(flag.name) \(flag.placeholder ?? "")"
      lines.append(usage + String(repeating: " ", count: max(1, 32 - usage.count)) + flag.help)
    }
    lines += ["", "Each flag is also a variable: --some-flag is WEIR_SOME_FLAG."]
    return lines.joined(separator: "\n")
  }

  private static func variableName(ofFlag name: String) -> String {
    "WEIR_" + String(name.uppercased().map { $0 == "-" ? "_" : $0 })
  }

  /// An empty variable counts as unset, and so does the `WEIR_PORT=tcp://…` that Kubernetes sets for
  /// a service named weir, and the `WEIR_NATS=false` of a template, which names no host.
  private static func variable(_ name: String) -> String? {
    getenv(name).map { String(cString: $0) }.flatMap {
      let isUnset =
        $0.isEmpty || (name == "WEIR_PORT" && $0.hasPrefix("tcp://"))
        || (name == "WEIR_NATS" && $0 == "false")
      return isUnset ? nil : $0
    }
  }
}
