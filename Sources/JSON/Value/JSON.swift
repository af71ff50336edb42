/// A parsed JSON value. Equality, hashing and ordering follow jq.
///
/// Objects keep the order of their members and numbers keep their digits, so a value that is read
/// and written again says exactly what it said before.
package enum JSON: Sendable {
  case null
  case bool(Bool)
  case number(Number)
  case string(String)
  case array([JSON])
  case object(Object)

  package init(_ int: Int) { self = .number(Number(int)) }
  package init(_ double: Double) { self = .number(Number(double)) }

  package var isNull: Bool { if case .null = self { true } else { false } }
  package var bool: Bool? { if case .bool(let bool) = self { bool } else { nil } }
  package var number: Number? { if case .number(let number) = self { number } else { nil } }
  package var string: String? { if case .string(let string) = self { string } else { nil } }
  package var array: [JSON]? { if case .array(let array) = self { array } else { nil } }
  package var object: Object? { if case .object(let object) = self { object } else { nil } }

  /// The number, if it is whole and fits.
  package var int: Int? { number?.int }
  package var double: Double? { number?.double }

  /// A member, if this is an object that has it.
  package subscript(key: String) -> JSON? { object?[key] }

  /// Whether the two are known to be the same instance, rather than merely equal. It is always
  /// false for numbers, strings and empty containers, which have no storage to compare.
  package func isIdentical(to other: JSON) -> Bool {
    switch (self, other) {
    case (.null, .null): true
    case (.bool(let left), .bool(let right)): left == right
    case (.array(let left), .array(let right)): !left.isEmpty && left.address == right.address
    case (.object(let left), .object(let right)):
      !left.isEmpty && left.members.address == right.members.address
    default: false
    }
  }

  /// As in jq, everything but `false` and `null` is true.
  package var isTruthy: Bool {
    switch self {
    case .null, .bool(false): false
    default: true
    }
  }

  /// The name that jq's `type` gives.
  package var typeName: String {
    switch self {
    case .null: "null"
    case .bool: "boolean"
    case .number: "number"
    case .string: "string"
    case .array: "array"
    case .object: "object"
    }
  }

  /// Reads exactly one value from text that nothing has checked yet.
  package init(parsing text: ArraySlice<UInt8>, maxDepth: Int) throws(JSONSyntaxError) {
    self.init(minified: try Minifier.single(text, maxDepth: maxDepth))
  }

  /// The size of `encoded`, or `nil` if the value is over either limit. A scalar has depth 0.
  ///
  /// The work is bounded by `maxBytes`, however much structure the value shares.
  package func measured(maxBytes: Int, maxDepth: Int) -> Int? {
    var room = maxBytes
    return fits(in: &room, depth: maxDepth) ? maxBytes - room : nil
  }

  /// Takes the size of `encoded` from `room`, and stops as soon as it or the depth runs out.
  package func fits(in room: inout Int, depth: Int) -> Bool {
    var measurer = JSONMeasurer(room: room)
    defer { room = measurer.room }
    return measurer.measure(self, depth: depth)
  }

  /// About how much memory the arrays and objects take, besides their text.
  package var structureSize: Int {
    var size = 0
    switch self {
    case .array(let array):
      let elements = array.span
      for index in elements.indices { size += elements[index].structureSize }
      return size + Self.structureSize(ofElements: array.count)
    case .object(let object):
      let members = object.members
      for index in members.indices { size += members[index].value.structureSize }
      return size + Self.structureSize(ofMembers: members.count)
    case .null, .bool, .number, .string: return 0
    }
  }

  static func structureSize(ofElements count: Int) -> Int {
    allocationHeader + count * MemoryLayout<JSON>.stride
  }

  static func structureSize(ofMembers count: Int) -> Int {
    allocationHeader + count * MemoryLayout<Object.Member>.stride
  }

  private static var allocationHeader: Int { 32 }
}

extension JSON: Hashable, Comparable {
  package static func == (left: JSON, right: JSON) -> Bool {
    if case .string(let left) = left, case .string(let right) = right {
      return ExactString(left) == ExactString(right)
    }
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

// There is no `nil` literal: it would make `nil` ambiguous wherever a `JSON?` is expected.

extension JSON: ExpressibleByStringInterpolation {
  package init(stringLiteral value: String) { self = .string(value) }
}

extension JSON: ExpressibleByIntegerLiteral {
  package init(integerLiteral value: Int) { self.init(value) }
}

extension JSON: ExpressibleByFloatLiteral {
  package init(floatLiteral value: Double) { self.init(value) }
}

extension JSON: ExpressibleByBooleanLiteral {
  package init(booleanLiteral value: Bool) { self = .bool(value) }
}

extension JSON: ExpressibleByArrayLiteral {
  package init(arrayLiteral elements: JSON...) { self = .array(elements) }
}

extension JSON: ExpressibleByDictionaryLiteral {
  package init(dictionaryLiteral members: (String, JSON)...) { self = .object(Object(members)) }
}
