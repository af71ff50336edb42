import JSON

/// The builtins that order elements, by themselves or by a key.
enum SortingBuiltins {
  static let all: [Builtin] =
    [
      byElementAndByKey("sort") { elements, keys, meter throws(Fault) in
        try meter.array(sortedPositions(of: keys, meter).map { elements[$0] })
      },
      byElementAndByKey("unique") { elements, keys, meter throws(Fault) in
        try meter.array(groups(of: keys, meter).map { elements[$0[$0.startIndex]] })
      },
      byElementAndByKey("min", refusal: notIterable) { elements, keys, meter throws(Fault) in
        try best(of: keys, meter) { $0 == .ascending }.map { elements[$0] } ?? .null
      },
      byElementAndByKey("max", refusal: notIterable) { elements, keys, meter throws(Fault) in
        try best(of: keys, meter) { $0 != .ascending }.map { elements[$0] } ?? .null
      },
    ].flatMap(\.self) + [
      byKey("group_by") { elements, keys, meter throws(Fault) in
        try meter.nest(.array(elements))
        try meter.build(elements: elements.count)
        return try meter.array(groups(of: keys, meter).map { .array($0.map { elements[$0] }) })
      },
      Builtin("bsearch", search),
    ]

  private typealias Arrangement =
    @Sendable (_ elements: [JSON], _ keys: [JSON], Meter) throws(Fault) -> JSON

  private static let notSortable = "cannot be sorted, as they are not both arrays"
  private static let notIterable = "cannot be iterated over"

  private static func byElementAndByKey(
    _ name: String, refusal: String = notSortable, _ body: @escaping Arrangement
  ) -> [Builtin] {
    let byElement = Builtin(name) { input, meter throws(Fault) in
      guard let elements = input.array else {
        throw refusal == notSortable
          ? Fault(input, "cannot be sorted, as it is not an array") : Fault(input, input, refusal)
      }
      return try body(elements, elements, meter)
    }
    return [byElement, byKey("\(name)_by", refusal: refusal, body)]
  }

  /// An element's key is the array of all the argument's results.
  private static func byKey(
    _ name: String, refusal: String = notSortable, _ body: @escaping Arrangement
  ) -> Builtin {
    Builtin(name, arity: 1) { arguments in
      .computation { input, context throws(Fault) in
        let keys = try input.children(context.meter).map { element throws(Fault) in
          JSON.array(try arguments[0].collect(element, context))
        }
        guard let elements = input.array else { throw Fault(input, .array(keys), refusal) }
        return try body(elements, keys, context.meter)
      }
    }
  }

  /// Equal keys stay in their order.
  private static func sortedPositions(of keys: [JSON], _ meter: Meter) throws(Fault) -> [Int] {
    try meter.comparing { comparer in
      keys.indices.sorted { comparer.order(keys[$0], keys[$1]) == .ascending }
    }
  }

  private static func groups(of keys: [JSON], _ meter: Meter) throws(Fault) -> [ArraySlice<Int>] {
    var rest = try sortedPositions(of: keys, meter)[...]
    var groups: [ArraySlice<Int>] = []
    while let first = rest.first {
      let end = try meter.comparing { comparer in
        rest.dropFirst().prefix { comparer.areEqual(keys[$0], keys[first]) }.endIndex
      }
      groups.append(rest[..<end])
      rest = rest[end...]
    }
    return groups
  }

  /// The position of the best key. `wins` is given the order of a key against the best so far.
  private static func best(
    of keys: [JSON], _ meter: Meter, wins: (Order) -> Bool
  ) throws(Fault) -> Int? {
    guard !keys.isEmpty else { return nil }
    return try meter.comparing { comparer in
      keys.indices.dropFirst().reduce(0) { wins(comparer.order(keys[$1], keys[$0])) ? $1 : $0 }
    }
  }

  /// `bsearch`: the target's position or, if it is absent, -1 minus the position where it belongs.
  private static func search(_ input: JSON, for target: JSON, _ meter: Meter) throws(Fault) -> JSON
  {
    var candidates = try input.requireArray("cannot be searched from")[...]
    while !candidates.isEmpty {
      let middle = candidates.startIndex + candidates.count / 2
      switch try meter.order(target, candidates[middle]) {
      case .same: return JSON(middle)
      case .ascending: candidates = candidates[..<middle]
      case .descending: candidates = candidates[(middle + 1)...]
      }
    }
    return JSON(-1 - candidates.startIndex)
  }
}
