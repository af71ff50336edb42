import JSON

/// The regular expressions that one thread has compiled while running programs.
struct RegexCache {
  /// Each takes at most about 64 KiB.
  private static let capacity = 64

  private var entries: [RegexSource: (regex: Regex, paidIn: Int)] = [:]

  /// Each evaluation pays for compiling, so that its cost does not depend on what ran before it.
  mutating func regex(for source: RegexSource, _ meter: Meter) throws(Fault) -> Regex {
    try meter.spend(steps: 4 + source.pattern.string.utf8.count / 8)
    let entry = entries[source]
    if let entry, entry.paidIn == meter.evaluation { return entry.regex }

    let cost = entry?.regex.cost ?? RegexCost(source)
    try meter.spend(steps: cost.compilingSteps)
    let regex = if let entry { entry.regex } else { try Regex(source, cost: cost) }
    if entry == nil, entries.count == Self.capacity { entries.removeAll(keepingCapacity: true) }
    entries[source] = (regex, meter.evaluation)
    return regex
  }
}
