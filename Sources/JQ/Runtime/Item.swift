import JSON

/// A value that flows between filters. Inside `path(…)` or the target of an assignment, it also
/// tracks where in the input it came from.
struct Item {
  enum Origin {
    case untracked
    case path([JSON])
    /// It was computed from the value at a path, or read from a variable there.
    indirect case computed(from: JSON, at: [JSON])
  }

  var value: JSON
  var origin: Origin

  init(_ value: JSON, origin: Origin = .untracked) {
    self.value = value
    self.origin = origin
  }

  var isTracked: Bool { if case .untracked = origin { false } else { true } }

  /// A result that was computed from this.
  func computed(_ result: JSON) -> Item {
    guard case .path(let path) = origin else { return Item(result, origin: origin) }
    return Item(result, origin: .computed(from: value, at: path))
  }

  /// The item for a variable's value. As in jq, it keeps this item's path if it equals the value
  /// there. Containers are left to `path`, which compares them by identity.
  func fromVariable(_ result: JSON, _ meter: Meter) throws(Fault) -> Item {
    let item = computed(result)
    guard case .computed(let original, let path) = item.origin,
      result.array?.isEmpty ?? result.object?.isEmpty ?? true, try meter.areEqual(result, original)
    else { return item }
    return Item(result, origin: .path(path))
  }

  /// `.[key]`
  func child(at key: JSON, _ meter: Meter) throws(Fault) -> Item {
    let path = try path(or: "near attempt to access element \(key.excerpt) of")
    return try Self.child(value.indexed(by: key, meter), at: key, under: path, meter)
  }

  func path() throws(Fault) -> [JSON] { try path(or: "with result") ?? [] }

  /// The path, or `nil` if it is not tracked. As in jq, a computed value has no path and throws,
  /// unless it is the same instance as the value that it was computed from.
  private func path(or problem: @autoclosure () -> String) throws(Fault)
    -> [JSON]?
  {
    switch origin {
    case .untracked: return nil
    case .path(let path): return path
    case .computed(let original, let path):
      if value.isIdentical(to: original) { return path }
      throw Fault("Invalid path expression \(problem()) \(value.excerpt)")
    }
  }

  private static func child(
    _ value: JSON, at key: JSON, under path: [JSON]?, _ meter: Meter
  ) throws(Fault) -> Item {
    guard let path else { return Item(value) }
    try meter.spend(steps: 1 + path.count)
    return Item(value, origin: .path(path + [key]))
  }

  /// Emits the elements of an array or the values of an object.
  func eachChild(_ meter: Meter, _ emit: Emit) throws(Fault) {
    let path = try path(or: "near attempt to iterate through")
    switch value {
    case .array(let elements):
      for (position, element) in elements.enumerated() {
        try meter.spend(steps: 1)
        try emit(Self.child(element, at: JSON(position), under: path, meter))
      }
    case .object(let object):
      for (key, member) in object {
        try meter.spend(steps: 1)
        try emit(Self.child(member, at: .string(key), under: path, meter))
      }
    default: throw .notIterable(value)
    }
  }
}
