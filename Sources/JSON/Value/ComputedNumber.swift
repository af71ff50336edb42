extension JSON {
  /// What writing this value and reading the text would give. Only computed numbers can differ.
  package var asReadBack: JSON {
    isStringOrInteger || ComputedNumber.all(in: self).isEmpty ? self : JSON(minified: encoded)
  }
}

/// A floating-point result of arithmetic, and where it stands within a value.
///
/// JSON text loses such numbers: NaN is written as `null`, infinity as the largest double, and a
/// large double reads back as an integer. A snapshot saves them beside the text, so that a restored
/// run computes exactly what the original would have.
package struct ComputedNumber: Sendable {
  /// Its position among the value's scalars, in the order of the text.
  package let index: Int
  package let value: Double

  package init(index: Int, value: Double) {
    self.index = index
    self.value = value
  }

  /// The floating-point numbers in `json` that were computed rather than read.
  package static func all(in json: JSON) -> [Self] {
    var numbers: [Self] = []
    var index = 0
    collect(from: json, into: &numbers, index: &index)
    return numbers
  }

  /// Puts the result of `all(in:)` back into a value that was read back from its text.
  package static func restoring(_ numbers: [Self], in json: JSON) -> JSON {
    var rest = numbers[...]
    var index = 0
    return restoring(&rest, in: json, index: &index)
  }

  private static func collect(from json: JSON, into numbers: inout [Self], index: inout Int) {
    switch json {
    case .array(let elements):
      for element in elements { collect(from: element, into: &numbers, index: &index) }
    case .object(let object):
      for member in object.members { collect(from: member.value, into: &numbers, index: &index) }
    case .null, .bool, .number, .string:
      if case .computed(let value) = json.number?.storage {
        numbers.append(Self(index: index, value: value))
      }
      index += 1
    }
  }

  private static func restoring(
    _ numbers: inout ArraySlice<Self>, in json: JSON, index: inout Int
  ) -> JSON {
    guard let next = numbers.first else { return json }
    switch json {
    case .array(let elements):
      return .array(elements.map { restoring(&numbers, in: $0, index: &index) })
    case .object(let object):
      let members = object.map { ($0.key, restoring(&numbers, in: $0.value, index: &index)) }
      return .object(JSON.Object(members))
    case .null, .bool, .number, .string:
      defer { index += 1 }
      guard next.index == index else { return json }
      numbers.removeFirst()
      return .number(JSON.Number(storage: .computed(next.value)))
    }
  }
}
