import JSON

extension JSON {
  var isContainer: Bool {
    switch self {
    case .array, .object: true
    default: false
    }
  }

  /// Moves the value out and leaves null, so that what it holds can change without a copy.
  mutating func take() -> JSON {
    defer { self = .null }
    return self
  }

  mutating func takeArray() -> [JSON] { take().array ?? [] }
  mutating func takeObject() -> Object { take().object ?? Object() }
  mutating func takeString() -> String { take().string ?? "" }

  /// What `.[]` would give. A step is charged for each.
  func children(_ meter: Meter) throws(Fault) -> [JSON] {
    guard let children = array ?? object?.values else { throw .notIterable(self) }
    try meter.spend(steps: children.count)
    return children
  }

  /// What `length` gives.
  func length(_ meter: Meter) throws(Fault) -> JSON {
    switch self {
    case .null: return 0
    case .bool: throw Fault(self, "has no length")
    case .number(let number): return number.double.sign == .minus ? try negated(meter) : self
    case .string(let string):
      try meter.scan(string)
      return JSON(string.unicodeScalars.count)
    case .array(let elements): return JSON(elements.count)
    case .object(let object): return JSON(object.count)
    }
  }

  /// The elements, for a builtin that takes anything of length 0 for an empty array.
  func elements(_ meter: Meter) throws(Fault) -> [JSON] {
    if let array { return array }
    guard try length(meter) == 0 else { throw .notIndexable(self, by: 0) }
    return []
  }

  func requireArray(_ problem: @autoclosure () -> String) throws(Fault) -> [JSON] {
    guard let array else { throw Fault(self, problem()) }
    return array
  }

  func requireString(_ problem: @autoclosure () -> String) throws(Fault) -> String {
    guard let string else { throw Fault(self, problem()) }
    return string
  }

  func requireNumber() throws(Fault) -> Number {
    guard let number else { throw Fault(self, "number required") }
    return number
  }

  func requireKey() throws(Fault) -> String {
    guard let string else { throw Fault("Cannot use \(summary) as object key") }
    return string
  }

  func requirePath() throws(Fault) -> [JSON] {
    guard let array else { throw Fault("Path must be specified as an array") }
    guard array.count <= 10_000 else { throw Fault("Path too deep") }
    return array
  }
}

extension Fault {
  static func notIterable(_ value: JSON) -> Fault { Fault("Cannot iterate over \(value.summary)") }

  static func notIndexable(_ value: JSON, by key: JSON) -> Fault {
    Fault("Cannot index \(value.typeName) with \(key.summary)")
  }
}
