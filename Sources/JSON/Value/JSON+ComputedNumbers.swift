/// JSON text cannot hold all that arithmetic gives: NaN is written as null, infinity as the largest
/// number, and a large float reads back as a whole number. These two make up for that.
extension JSON {
  package struct ComputedNumber: Sendable {
    /// Its place among the values that are not arrays or objects, in the order of the text.
    package let index: Int
    package let value: Double

    package init(index: Int, value: Double) {
      self.index = index
      self.value = value
    }
  }

  /// The floating-point numbers in it that were computed rather than read.
  package var computedNumbers: [ComputedNumber] {
    var numbers: [ComputedNumber] = []
    var index = 0
    collectComputedNumbers(into: &numbers, index: &index)
    return numbers
  }

  /// For a value that was read back from its text, with the `computedNumbers` that it had before.
  package func restoring(_ numbers: [ComputedNumber]) -> JSON {
    var rest = numbers[...]
    var index = 0
    return restoring(&rest, index: &index)
  }

  private func collectComputedNumbers(into numbers: inout [ComputedNumber], index: inout Int) {
    switch self {
    case .array(let elements):
      for element in elements { element.collectComputedNumbers(into: &numbers, index: &index) }
    case .object(let object):
      for member in object.members {
        member.value.collectComputedNumbers(into: &numbers, index: &index)
      }
    case .null, .bool, .number, .string:
      if case .computed(let value) = number?.storage {
        numbers.append(ComputedNumber(index: index, value: value))
      }
      index += 1
    }
  }

  private func restoring(_ numbers: inout ArraySlice<ComputedNumber>, index: inout Int) -> JSON {
    guard let next = numbers.first else { return self }
    switch self {
    case .array(let elements):
      return .array(elements.map { $0.restoring(&numbers, index: &index) })
    case .object(let object):
      return .object(Object(object.map { ($0.key, $0.value.restoring(&numbers, index: &index)) }))
    case .null, .bool, .number, .string:
      defer { index += 1 }
      guard next.index == index else { return self }
      numbers.removeFirst()
      return .number(Number(storage: .computed(next.value)))
    }
  }
}
