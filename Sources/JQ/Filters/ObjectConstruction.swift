import JSON

/// `{key: value, …}`, with an object for each combination of their results.
struct ObjectConstruction: Filter {
  /// The keys and the values, alternating.
  private let parts: [Node]
  /// The members, if their keys are constants that all differ, as they usually are.
  let plainMembers: [(key: String, value: Node)]?

  init(members: [(key: Node, value: Node)]) {
    parts = members.flatMap { [$0.key, $0.value] }
    let plain = members.compactMap { key, value in key.constant?.string.map { ($0, value) } }
    plainMembers = Set(plain.map { ExactString($0.0) }).count == members.count ? plain : nil
  }

  var isSingular: Bool { parts.areSingular }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    try parts.eachCombination(input.value, context) { chosen throws(Fault) in
      var object = JSON.Object(minimumCapacity: parts.count / 2)
      for key in stride(from: 0, to: parts.count, by: 2) {
        try add(chosen[key], chosen[key + 1], to: &object, context.meter)
      }
      try emit(input.computed(.object(object)))
    }
  }

  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    var object = JSON.Object(minimumCapacity: min(parts.count / 2, 64))
    if let plainMembers {
      let meter = context.meter
      for (key, node) in plainMembers {
        guard let value = try node.first(input, context) else { return nil }
        try meter.spend(steps: 2 + key.utf8.count / Comparer.bytesPerStep)
        try meter.build(members: 1)
        try meter.nest(value)
        object.append(value, forNewKey: key)
      }
      return .object(object)
    }
    for position in stride(from: 0, to: parts.count, by: 2) {
      guard let key = try parts[position].first(input, context),
        let value = try parts[position + 1].first(input, context)
      else { return nil }
      try add(key, value, to: &object, context.meter)
    }
    return .object(object)
  }

  private func add(
    _ key: JSON, _ value: JSON, to object: inout JSON.Object, _ meter: Meter
  ) throws(Fault) {
    try meter.spend(steps: 1)
    try meter.nest(value)
    try meter.set(key.requireKey(), to: value, in: &object)
  }
}
