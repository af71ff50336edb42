import CPCRE2
import Core

/// Meters a regular expression's search. PCRE2 calls it before each item of the pattern that it
/// tries, and it stops the search when the budget is spent. Work is counted in bytes read.
struct MatchMonitor {
  /// Which complete matches to accept. Refusing one makes PCRE2 look for another, which is how the
  /// flag `l` finds the longest.
  enum Goal {
    case first
    /// Refuses all, and notes the greatest length.
    case measuring(longest: Int?)
    case length(Int)
  }

  static let workPerStep = 32
  /// How often a long search offers to be suspended.
  private static let itemsPerSuspension = 1024

  private(set) var workLeft: Int
  private(set) var goal: Goal

  private let patternLength: Int
  private let hasBackreferences: Bool
  /// The most characters that one item can read and then fail.
  private let reach: Int
  private let workPerItem: Int
  private let leastWorkPerByte: Int

  // The item that was tried last.
  private var position: Int
  private var workPerByte = 1
  /// How many bytes the item may have read if it fails. PCRE2 does not report those.
  private var unseenBytes = 0
  private var itemsTried = 0

  init(for regex: Regex, subjectLength: Int, start: Int, goal: Goal, steps: Int) {
    self.goal = goal
    workLeft = steps.saturatingMultiplied(by: Self.workPerStep)
    position = start
    patternLength = regex.length
    hasBackreferences = regex.hasBackreferences
    reach = max(regex.cost.longestRepeat, regex.longestLookbehind)
    // Each point to backtrack to holds a copy of every group's bounds.
    workPerItem = 12 + regex.groupNames.count
    leastWorkPerByte = 1 + (regex.cost.rereadsSubject ? subjectLength / 16 : 0)
  }

  /// Returns 0 to go on, 1 to backtrack, or an error to stop.
  mutating func observe(_ item: pcre2_callout_block_8) -> Int32 {
    itemsTried += 1
    if itemsTried.isMultiple(of: Self.itemsPerSuspension) { Fiber.suspendIfDue() }
    let hasFailed = item.callout_flags != 0
    let bytes = abs(item.current_position - position) + (hasFailed ? unseenBytes : 0)
    workLeft -= workPerItem + bytes * workPerByte

    position = item.current_position
    // A long item is a large class, whose members are tried one by one.
    workPerByte = leastWorkPerByte + item.next_item_length / 16
    let repeated = hasBackreferences ? Self.longestGroup(in: item) : 1
    unseenBytes = min(item.subject_length, reach * repeated)

    // An item cannot be interrupted, so an expensive one starts only if the budget would let it
    // read to the end of the subject.
    let mostWork = workPerByte > 4 ? (item.subject_length - position) * workPerByte : 0
    guard workLeft >= mostWork else { return PCRE2_ERROR_CALLOUT }
    guard item.pattern_position == patternLength else { return 0 }
    return accepts(length: position - item.start_match) ? 0 : 1
  }

  private mutating func accepts(length: Int) -> Bool {
    switch goal {
    case .first: return true
    case .length(let wanted): return length == wanted
    case .measuring(let longest):
      goal = .measuring(longest: max(length, longest ?? 0))
      return false
    }
  }

  /// `offset_vector` has two bounds for each group below `capture_top`. Unset ones are equal.
  private static func longestGroup(in item: pcre2_callout_block_8) -> Int {
    (0..<Int(item.capture_top)).dropFirst().reduce(1) { longest, group in
      max(longest, item.offset_vector[2 * group + 1] - item.offset_vector[2 * group])
    }
  }
}
