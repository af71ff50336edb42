/// The parts of jq that a program cannot use, and why.
enum UnsupportedFeature: CaseIterable {
  case input, environment, exit, logging, modules

  /// Explains why a function or a `$variable` is missing, or returns `nil` if it is none of these.
  static func message(for name: String) -> String? {
    allCases.first { $0.names.split(separator: " ").contains(name[...]) }
      .map { "\(name) is not available\($0.reason)" }
  }

  private var names: String {
    switch self {
    case .input: "input inputs input_filename input_line_number"
    case .environment: "env $ENV $ARGS $__prog_args"
    case .exit: "halt halt_error"
    case .logging: "debug stderr"
    case .modules:
      "import include module modulemeta get_search_list get_jq_origin get_prog_origin"
    }
  }

  private var reason: String {
    switch self {
    case .input: ": an expression sees one value at a time. To see several, use collect or scan"
    case .environment: ": an expression cannot read the server's environment. Use params"
    case .exit: ": an expression cannot stop the server. Use error"
    case .logging: ": an expression cannot write to the server's log. Use the print operator"
    case .modules: ": an expression cannot load files. Use def"
    }
  }
}
