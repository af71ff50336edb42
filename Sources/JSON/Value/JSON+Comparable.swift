extension JSON: Hashable, Comparable {
  package static func == (left: JSON, right: JSON) -> Bool {
    var comparer = Comparer(steps: .max)
    return comparer.areEqual(left, right)
  }

  package static func < (left: JSON, right: JSON) -> Bool {
    var comparer = Comparer(steps: .max)
    return comparer.order(left, right) == .ascending
  }

  package func hash(into hasher: inout Hasher) {
    switch self {
    case .null: hasher.combine(0 as UInt8)
    case .bool(let bool): hasher.combine(bool)
    case .number(let number): hasher.combine(number)
    case .string(let string): hasher.combine(ExactString(string))
    case .array(let elements): hasher.combine(elements)
    case .object(let object): hasher.combine(object)
    }
  }
}

extension JSON.Object: Hashable {
  package static func == (left: Self, right: Self) -> Bool { JSON.object(left) == .object(right) }

  package func hash(into hasher: inout Hasher) {
    // A sum does not depend on the order of the members.
    var sum = 0
    for (key, value) in self {
      var member = Hasher()
      member.combine(ExactString(key))
      member.combine(value)
      sum &+= member.finalize()
    }
    hasher.combine(sum)
  }
}
