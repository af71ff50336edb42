import JSON

/// A value that flows between filters, and inside `path(…)` or an assignment, where it came from.
struct Item {
  enum Origin {
    case untracked
    case path([JSON])
    /// It was computed, so it is no part of the input.
    case nowhere
  }

  var value: JSON
  var origin: Origin

  init(_ value: JSON, origin: Origin = .untracked) {
    self.value = value
    self.origin = origin
  }

  var isTracked: Bool { if case .untracked = origin { false } else { true } }

  /// A result that was computed from this.
  func computed(_ value: JSON) -> Item { Item(value, origin: isTracked ? .nowhere : .untracked) }

  /// A result that was found inside this.
  func child(_ value: JSON, at key: JSON, _ meter: Meter) throws(Fault) -> Item {
    guard case .path(let path) = origin else { return Item(value, origin: origin) }
    try meter.spend(steps: 1 + path.count)
    return Item(value, origin: .path(path + [key]))
  }

  func path() throws(Fault) -> [JSON] {
    guard case .path(let path) = origin else {
      throw Fault("Invalid path expression with result \(value.excerpt)")
    }
    return path
  }

  /// Emits the elements of an array or the values of an object.
  func eachChild(_ meter: Meter, _ emit: Emit) throws(Fault) {
    switch value {
    case .array(let elements):
      for (position, element) in elements.enumerated() {
        try meter.spend(steps: 1)
        try emit(child(element, at: JSON(position), meter))
      }
    case .object(let object):
      for (key, member) in object {
        try meter.spend(steps: 1)
        try emit(child(member, at: .string(key), meter))
      }
    default: throw .notIterable(value)
    }
  }
}
