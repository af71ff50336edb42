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
    case .number(let number):
      return number.double.sign == .minus ? try Arithmetic.negate(self, meter) : self
    case .string(let string):
      try meter.scan(string)
      return JSON(string.unicodeScalars.count)
    case .array(let elements): return JSON(elements.count)
    case .object(let object): return JSON(object.count)
    }
  }

  /// The elements of an array. Like jq, it takes anything of length 0 for an empty array.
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

  /// `.[key]`. As in a path, the key of a slice is an object with `start` and `end`.
  func indexed(by key: JSON, _ meter: Meter) throws(Fault) -> JSON {
    switch (self, key) {
    case (.object(let object), .string(let name)):
      try meter.scan(name)
      return object[name] ?? .null
    case (.array(let elements), .number(let number)):
      guard let position = number.position(among: elements.count),
        elements.indices.contains(position)
      else { return .null }
      return elements[position]
    case (.array(let elements), .object(let bounds)):
      return try meter.array(elements[bounds.range(among: elements.count)])
    case (.string(let string), .object(let bounds)):
      try meter.scan(string)
      let scalars = string.unicodeScalars
      let range = try bounds.range(among: scalars.count)
      let slice = scalars.dropFirst(range.lowerBound).prefix(range.count)
      return try meter.string(string.utf8[slice.startIndex..<slice.endIndex])
    case (.array(let elements), .array(let run)):
      return try meter.array(meter.positions(of: run, in: elements).map { JSON($0) })
    case (.null, .string), (.null, .number), (.null, .object):
      return .null
    default:
      throw .notIndexable(self, by: key)
    }
  }
}

extension JSON.Number {
  /// Counts from the end if negative. The result may be out of bounds.
  func position(among count: Int) -> Int? { truncated.map { $0 < 0 ? $0 + count : $0 } }
}

extension JSON.Object {
  /// The positions that these bounds select. Fractions widen the range.
  func range(among count: Int) throws(Fault) -> Range<Int> {
    func bound(_ name: String, _ rule: FloatingPointRoundingRule) throws(Fault) -> Int? {
      let bound = self[name]
      if bound?.isNull == true { return nil }
      guard let offset = bound?.double else {
        throw Fault("Array/string slice indices must be integers")
      }
      if offset.isNaN { return nil }
      let position = offset < 0 ? offset + Double(count) : offset
      return Int(Swift.min(Swift.max(position, 0), Double(count)).rounded(rule))
    }
    let start = try bound("start", .down) ?? 0
    return try start..<Swift.max(start, bound("end", .up) ?? count)
  }
}
