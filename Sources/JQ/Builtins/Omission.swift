/// The parts of jq that a program cannot use, and why.
enum Omission: CaseIterable {
  case input, environment, exit, logging, modules
  case regularExpressions, dates, streaming, rareMaths, introspection

  /// For a name, a `name/arity` or a `$NAME`.
  static func message(for name: String) -> String? {
    allCases.first { $0.names.split(separator: " ").contains(name[...]) }
      .map { "\(name) is not available\($0.reason)" }
  }

  private var names: String {
    switch self {
    case .input: "input inputs input_filename input_line_number"
    case .environment: "env $ENV $ARGS"
    case .exit: "halt halt_error"
    case .logging: "debug stderr"
    case .modules:
      "import include module modulemeta get_search_list get_jq_origin get_prog_origin"
    case .regularExpressions: "test match capture scan splits split/2 sub gsub"
    case .dates:
      """
      gmtime localtime mktime strftime strflocaltime strptime todate fromdate todateiso8601 \
      fromdateiso8601
      """
    case .streaming: "tostream fromstream truncate_stream"
    case .rareMaths:
      """
      acosh asinh atanh cosh sinh tanh copysign drem erf erfc expm1 fdim fma frexp gamma lgamma \
      lgamma_r tgamma j0 j1 jn y0 y1 yn ldexp log1p logb modf nearbyint nextafter nexttoward \
      remainder rint scalb scalbln significand
      """
    case .introspection: "builtins have_decnum have_literal_numbers"
    }
  }

  private var reason: String {
    switch self {
    case .input: ": an expression sees one value at a time. To see several, use collect or scan"
    case .environment: ": an expression cannot read the server's environment. Use params"
    case .exit: ": an expression cannot stop the server. Use error"
    case .logging: ": an expression cannot write to the server's log. Use the print operator"
    case .modules: ": an expression cannot load files. Use def"
    case .regularExpressions: " in this version, which has no regular expressions"
    case .dates: " in this version, which has no date functions"
    case .streaming: " in this version, which has no streaming functions"
    case .rareMaths: " in this version, which has only the common maths functions"
    case .introspection: " in this version"
    }
  }
}
