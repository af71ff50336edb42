import Core
import JSON

/// Holds one evaluation to its budgets of steps, memory, stack and nesting.
///
/// A step is about the time one filter takes. Work in bulk is charged at rates that match it.
final class Meter {
  /// Well under half of a thread's usual 8 MiB. Passing a result back through the suspended
  /// generators, and traversing a value, use more stack that is not checked.
  private static let stackBudget = 3 << 20
  /// How far a value may be nested beyond the limit while it is being worked on.
  private static let spareLevels = 64

  /// For finding the digits of a computed number, once to measure it and once to write it.
  static let stepsPerDouble = 8

  /// How often a long evaluation offers to be suspended.
  private static let stepsPerSuspension = 1000

  let limits: Limits
  @exclusivity(unchecked) private(set) var stepsLeft = 0
  @exclusivity(unchecked) private(set) var memoryLeft = 0
  @exclusivity(unchecked) private var stackEnd = 0
  /// When `stepsLeft` would fall below this, the evaluation offers to be suspended, or has run out.
  @exclusivity(unchecked) private var nextCheck = 0
  private var unmeasuredLevels = 0
  private var lastLabel = 0
  /// Counts the evaluations, to tell one from the next.
  private(set) var evaluation = 0

  init(limits: Limits) {
    self.limits = limits
    reset()
  }

  var stepsUsed: Int { limits.expressionSteps - max(0, stepsLeft) }

  func reset() {
    stepsLeft = limits.expressionSteps
    nextCheck = max(0, stepsLeft - Self.stepsPerSuspension)
    memoryLeft = limits.expressionMemory
    stackEnd = Self.stackPosition - Self.stackBudget
    unmeasuredLevels = Self.spareLevels
    lastLabel = 0
    evaluation += 1
  }

  func makeLabel() -> Int {
    lastLabel += 1
    return lastLabel
  }

  /// Charges one step, and checks the stack. Everything that can recurse calls it.
  @inline(__always)
  func descend() throws(Fault) {
    try spend(steps: 1)
    guard Self.stackPosition > stackEnd else { throw .exhausted(.stack) }
  }

  @inline(__always)
  func spend(steps: Int) throws(Fault) {
    guard steps <= stepsLeft - nextCheck else { return try spendPastCheck(steps: steps) }
    stepsLeft -= steps
  }

  @inline(never)
  private func spendPastCheck(steps: Int) throws(Fault) {
    guard steps <= stepsLeft else {
      stepsLeft = 0
      nextCheck = 0
      throw .exhausted(.steps)
    }
    stepsLeft -= steps
    nextCheck = max(0, stepsLeft - Self.stepsPerSuspension)
    Fiber.suspendIfDue()
  }

  /// Charges for reading or hashing a string.
  @inline(__always)
  func scan(_ string: String) throws(Fault) { try scan(bytes: string.utf8.count) }

  @inline(__always)
  func scan(bytes: Int) throws(Fault) { try spend(steps: bytes / Comparer.bytesPerStep) }

  /// Charges for memory and for filling it. Nothing is given back when it is freed.
  func build(bytes: Int) throws(Fault) {
    guard bytes <= memoryLeft else { throw .exhausted(.memory) }
    memoryLeft -= bytes
    try spend(steps: bytes / 64)
  }

  func build(elements count: Int) throws(Fault) {
    try build(bytes: count.saturatingMultiplied(by: MemoryLayout<JSON>.stride))
  }

  func build(members count: Int) throws(Fault) {
    try build(bytes: count.saturatingMultiplied(by: MemoryLayout<JSON.Object.Element>.stride))
  }

  /// Checks the depth of a value that is about to be put `levels` deep into another. Everything
  /// that builds a container must call it.
  ///
  /// This keeps every value near the limit on depth, so that comparing, writing and freeing values
  /// can safely recurse. The first `spareLevels` levels of an evaluation cannot exceed that, and
  /// are not measured.
  func nest(_ value: JSON, levels: Int = 1) throws(Fault) {
    guard levels > 1 || value.isContainer else { return }
    unmeasuredLevels -= levels
    if unmeasuredLevels >= 0 { return }
    try require(value, within: limits.jsonDepth.saturatingAdding(Self.spareLevels - levels))
  }

  private func require(_ value: JSON, within levels: Int) throws(Fault) {
    guard levels >= (value.isContainer ? 1 : 0) else { throw .exhausted(.nesting) }
    if case .array(let elements) = value {
      try spend(steps: 1 + elements.count / 8)
      for child in elements where child.isContainer { try require(child, within: levels - 1) }
    } else if case .object(let object) = value {
      try spend(steps: 1 + object.count / 8)
      for (_, child) in object where child.isContainer { try require(child, within: levels - 1) }
    }
  }

  func check(result: JSON) throws(Fault) {
    if let excess = excess(of: result) { throw Fault("The result \(excess)") }
  }

  /// Describes the limit on size or depth that the value exceeds, if any. The cost of measuring is
  /// charged but not checked until the next step, so that returning a large value never fails for
  /// it.
  func excess(of value: JSON) -> String? {
    var measurer = JSONMeasurer(room: limits.value)
    let fits = measurer.measure(value, depth: limits.jsonDepth)
    stepsLeft -= (limits.value - max(0, measurer.room)) / Comparer.bytesPerStep
    stepsLeft -= measurer.doubles * Self.stepsPerDouble
    if fits { return nil }
    return measurer.room < 0
      ? "is larger than \(limits.value.byteSizeDescription)"
      : "is nested more than \(limits.jsonDepth) deep"
  }

  /// The address of a local, which falls as the stack grows. It is only ever compared.
  @inline(__always)
  private static var stackPosition: Int {
    withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 1) { Int(bitPattern: $0.baseAddress) }
  }
}
