import CPCRE2
import Core
import JSON

/// Finds one regular expression in one string, within the meter's budgets.
///
/// PCRE2's two blocks live exactly as long as this object. The subject is valid UTF-8, and every
/// search starts between two characters, so PCRE2 need not check either.
final class Matcher {
  /// The bytes of the whole match, and then of each group, or nil for one that took no part.
  typealias Match = (whole: Range<Int>, groups: [Range<Int>?])

  let regex: Regex
  let subject: [UInt8]
  let meter: Meter
  private let data: OpaquePointer?
  private let context: OpaquePointer?

  init(_ regex: Regex, in text: String, _ meter: Meter) throws(Fault) {
    try meter.spend(steps: 4 + text.utf8.count / 64)
    self.regex = regex
    self.meter = meter
    subject = Array(text.utf8)
    data = pcre2_match_data_create_from_pattern_8(regex.code, nil)
    context = pcre2_match_context_create_8(nil)
  }

  deinit {
    pcre2_match_data_free_8(data)
    pcre2_match_context_free_8(context)
  }

  /// Visits the first match, or if `isGlobal`, each that does not overlap the one before.
  func each(isGlobal: Bool, _ body: (Match) throws(Fault) -> Void) throws(Fault) {
    var start = 0
    while start <= subject.count, let match = try first(from: start) {
      try body(match)
      guard isGlobal else { return }
      start = match.whole.upperBound
      guard match.whole.isEmpty else { continue }
      repeat { start += 1 } while start < subject.count && UTF8.isContinuation(subject[start])
    }
  }

  func first(from start: Int = 0) throws(Fault) -> Match? {
    var goal = MatchMonitor.Goal.first
    if regex.flags.contains(.longest) {
      goal = .measuring(longest: nil)
      _ = try search(from: start, for: &goal)
      guard case .measuring(let longest?) = goal else { return nil }
      goal = .length(longest)
    }
    guard try search(from: start, for: &goal), let bounds = pcre2_get_ovector_pointer_8(data)
    else { return nil }
    func range(of group: Int) -> Range<Int>? {
      let start = bounds[2 * group]
      let end = bounds[2 * group + 1]
      return start < 0 ? nil : min(start, end)..<end
    }
    return range(of: 0).map { ($0, regex.groupNames.indices.map { range(of: $0 + 1) }) }
  }

  private func search(from start: Int, for goal: inout MatchMonitor.Goal) throws(Fault) -> Bool {
    guard let data, let context else { throw .exhausted(.matchingMemory) }
    // Looking for a place to start is fast, but may cover the whole subject.
    let rest = subject.count - start
    try meter.spend(steps: 2 + regex.groupNames.count / 4 + rest / 4096)
    let steps = meter.stepsLeft
    var monitor = MatchMonitor(
      for: regex, subjectLength: subject.count, start: start, goal: goal, steps: steps)

    // The monitor stops a search first. PCRE2's own counts are a second line of defence.
    let backtracks = UInt32(clamping: monitor.workLeft)
    pcre2_set_match_limit_8(context, backtracks)
    pcre2_set_depth_limit_8(context, backtracks)
    pcre2_set_heap_limit_8(context, UInt32(clamping: max(32, meter.memoryLeft >> 10)))
    let options = PCRE2_NO_UTF_CHECK | (regex.flags.contains(.skippingEmpty) ? PCRE2_NOTEMPTY : 0)
    let outcome = withUnsafeMutablePointer(to: &monitor) { monitor in
      pcre2_set_callout_8(context, report, monitor)
      return pcre2_match_8(regex.code, subject, subject.count, start, options, data, context)
    }
    goal = monitor.goal
    try meter.spend(steps: steps - min(steps, max(0, monitor.workLeft) / MatchMonitor.workPerStep))

    switch outcome {
    case 0...: return true
    case PCRE2_ERROR_NOMATCH:
      try meter.spend(steps: rest / MatchMonitor.workPerStep)
      return false
    case PCRE2_ERROR_CALLOUT, PCRE2_ERROR_MATCHLIMIT, PCRE2_ERROR_DEPTHLIMIT:
      throw .exhausted(.matchingSteps)
    case PCRE2_ERROR_HEAPLIMIT, PCRE2_ERROR_NOMEMORY: throw .exhausted(.matchingMemory)
    default: throw Fault("Regex failure: \(Regex.message(for: outcome))")
    }
  }

  /// Turns offsets in bytes into offsets in code points, counting on from the last one.
  struct CodePointCounter {
    fileprivate var byte = 0
    fileprivate var codePoint = 0
  }

  func text(of range: Range<Int>?) throws(Fault) -> JSON {
    try meter.spend(steps: 1)
    guard let range else { return .null }
    return try meter.string(subject[range])
  }

  /// What `capture` gives, and what the replacement of `sub` sees.
  func namedGroups(of match: Match) throws(Fault) -> JSON {
    var groups = JSON.Object()
    for case (let name?, let range) in zip(regex.groupNames, match.groups) {
      try meter.set(name, to: text(of: range), in: &groups)
    }
    return .object(groups)
  }

  /// What `match` gives.
  func description(of match: Match, _ counter: inout CodePointCounter) throws(Fault) -> JSON {
    var whole = try describe(match.whole, &counter)
    var captures: [JSON] = []
    for (name, range) in zip(regex.groupNames, match.groups) {
      var group = try describe(range, &counter)
      // jq has the members of an empty group in another order.
      if range?.isEmpty != false { group.swapAt(1, 2) }
      captures.append(.object(JSON.Object(group + [("name", name.map(JSON.string) ?? .null)])))
    }
    whole.append(("captures", .array(captures)))
    return .object(JSON.Object(whole))
  }

  private func describe(_ range: Range<Int>?, _ counter: inout CodePointCounter) throws(Fault) -> [(
    String, JSON
  )] {
    try meter.spend(steps: 6)
    try meter.build(members: 4)
    guard let range else { return [("offset", -1), ("length", 0), ("string", .null)] }
    let start = try codePoints(before: range.lowerBound, &counter)
    let end = try codePoints(before: range.upperBound, &counter)
    return [
      ("offset", JSON(start)), ("length", JSON(end - start)), ("string", try text(of: range)),
    ]
  }

  private func codePoints(before byte: Int, _ counter: inout CodePointCounter) throws(Fault) -> Int
  {
    let between = subject[min(byte, counter.byte)..<max(byte, counter.byte)]
    try meter.scan(bytes: between.count)
    let count = between.count { !UTF8.isContinuation($0) }
    counter.codePoint += byte < counter.byte ? -count : count
    counter.byte = byte
    return counter.codePoint
  }
}

/// `monitor` is the pointer that `search` gave, which is valid until `pcre2_match` returns.
private func report(
  item: UnsafeMutablePointer<pcre2_callout_block_8>?, to monitor: UnsafeMutableRawPointer?
) -> Int32 {
  guard let item, let monitor else { return PCRE2_ERROR_CALLOUT }
  return monitor.assumingMemoryBound(to: MatchMonitor.self).pointee.observe(item.pointee)
}
