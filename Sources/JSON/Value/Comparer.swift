/// Compares values as jq does, within a budget of steps. The budget is needed because values that
/// share structure can be far larger than the memory they take.
package struct Comparer {
  /// How much text one step pays for.
  package static var bytesPerStep: Int { 16 }

  /// The steps that are left. Once this is negative, every comparison returns at once and its
  /// result is meaningless.
  package private(set) var steps: Int

  package init(steps: Int) { self.steps = steps }

  package mutating func areEqual(_ left: JSON, _ right: JSON) -> Bool {
    switch (left, right) {
    case (.string(let left), .string(let right)):
      return spend(bytes: min(left.utf8.count, right.utf8.count))
        && ExactString(left) == ExactString(right)
    case (.array(let left), .array(let right)):
      return spend() && left.count == right.count && left.elementsEqual(right) { areEqual($0, $1) }
    case (.object(let left), .object(let right)):
      guard spend(), left.count == right.count else { return false }
      return left.allSatisfy { key, value in
        guard spend(bytes: key.utf8.count), let other = right[key] else { return false }
        return areEqual(value, other)
      }
    default:
      return order(left, right) == .same
    }
  }

  package mutating func order(_ left: JSON, _ right: JSON) -> Order {
    // Numbers are tested first, because switching on the pair copies both values.
    if case .number(let left) = left, case .number(let right) = right {
      return order(numbers: left, right)
    }
    return switch (left, right) {
    case (.string(let left), .string(let right)): order(texts: left, right)
    case (.array(let left), .array(let right)): order(elements: left, right)
    case (.object(let left), .object(let right)): order(members: left, right)
    default: spend() ? Order(left.rank, right.rank) : .same
    }
  }

  package mutating func sortedByKey(_ object: JSON.Object) -> [JSON.Object.Element] {
    guard spend(bytes: object.count * Self.bytesPerStep) else { return [] }
    return object.sorted { order(texts: $0.key, $1.key) == .ascending }
  }

  /// Numbers that keep their text may have to be compared digit by digit, which is slow.
  private mutating func order(numbers left: JSON.Number, _ right: JSON.Number) -> Order {
    let held = left.heldBytes + right.heldBytes
    let isSlow = held > 0 && left.double == right.double
    return spend(bytes: isSlow ? 256 + 2 * held : 0) ? left.order(against: right) : .same
  }

  private mutating func order(texts left: String, _ right: String) -> Order {
    guard spend(bytes: min(left.utf8.count, right.utf8.count)) else { return .same }
    return ExactString(left).order(against: ExactString(right))
  }

  private mutating func order(elements left: [JSON], _ right: [JSON]) -> Order {
    for (left, right) in zip(left, right) {
      let order = order(left, right)
      if order != .same || steps < 0 { return order }
    }
    return spend() ? Order(left.count, right.count) : .same
  }

  /// The sorted keys decide first, and then the values in that order.
  private mutating func order(members left: JSON.Object, _ right: JSON.Object) -> Order {
    let left = sortedByKey(left)
    let right = sortedByKey(right)
    let byKeys = order(elements: left.map { .string($0.key) }, right.map { .string($0.key) })
    return byKeys == .same ? order(elements: left.map(\.value), right.map(\.value)) : byKeys
  }

  private mutating func spend(bytes: Int = 0) -> Bool {
    if steps >= 0 { steps -= 1 + bytes / Self.bytesPerStep }
    return steps >= 0
  }
}

extension JSON {
  fileprivate var rank: Int {
    switch self {
    case .null: 0
    case .bool(let bool): bool ? 2 : 1
    case .number: 3
    case .string: 4
    case .array: 5
    case .object: 6
    }
  }
}
