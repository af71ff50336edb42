import Core

/// Every source and operator that a definition can name.
enum Catalogue {
  enum Role {
    case source, `operator`
  }

  static let sources: [any Source.Type] = [
    SubjectSource.self,
    PipelineSource.self,
    Just.self,
    SequenceSource.self,
    Record.self,
    Empty.self,
    NeverSource.self,
    Fail.self,
    TimerSource.self,
    Timeline.self,
    Merge.self,
    CombineLatest.self,
  ]

  static let operators: [any Stage.Type] = [
    Map.self,
    CompactMap.self,
    Scan.self,
    ReplaceNil.self,
    Encode.self,
    Decode.self,
    FlatMap.self,
    Filter.self,
    RemoveDuplicates.self,
    Prefix.self,
    Collect.self,
    Merge.self,
    CombineLatest.self,
    Debounce.self,
    Throttle.self,
  ]

  static func names(of role: Role) -> [String] {
    switch role {
    case .source: sources.flatMap { $0.entry.names }
    case .operator: operators.flatMap { $0.entry.names }
    }
  }

  /// Why a name that is not in the catalogue cannot stand here, and what to write instead.
  static func refusal(of name: String, as role: Role) -> String {
    let reserved = ReservedNames.names(of: role)
    if reserved.contains(name) {
      return "The \(role) \"\(name)\" is not available in this version."
    }
    if let reason = ReservedNames.reasonNotNeeded(name) {
      return "\(name.quoted) is not needed: \(reason)."
    }
    let other: Role = role == .source ? .operator : .source
    if (names(of: other) + ReservedNames.names(of: other)).contains(name) {
      return role == .source
        ? "\"\(name)\" is an operator, not a source. Put it in \"operators\"."
        : "\"\(name)\" is a source, not an operator. Use it as a \"source\"."
    }
    let available = names(of: role)
    let advice =
      name.suggestion(among: available + reserved)
      ?? "The \(role)s are \(available.joined(separator: ", "))."
    return "There is no \(role) \(name.quoted). \(advice)"
  }
}
