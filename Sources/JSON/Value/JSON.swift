/// A JSON value. Equality, hashing and order are jq's.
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

  /// Whether the two are known to be one value, rather than equal ones. Numbers, strings and empty
  /// containers have no identity to tell by.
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

  /// Everything is true but `false` and `null`.
  package var isTruthy: Bool {
    switch self {
    case .null, .bool(false): false
    default: true
    }
  }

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
}
