/// Measures the text of values without writing it, and stops early at a limit.
package struct JSONMeasurer {
  /// The bytes that are left, which is negative once they have run out.
  package private(set) var room: Int
  /// How many computed doubles it has met. Formatting one takes far longer than other text, so
  /// callers charge for them separately.
  package private(set) var doubles = 0
  private let maxDoubles: Int

  package init(room: Int, maxDoubles: Int = .max) {
    self.room = room
    self.maxDoubles = maxDoubles
  }

  /// Returns false as soon as any limit is passed.
  package mutating func measure(_ value: JSON, depth: Int) -> Bool {
    switch value {
    case .null, .bool(true): room -= 4
    case .bool(false): room -= 5
    case .number(let number):
      if case .computed = number.storage { doubles += 1 }
      room -= number.encodedSize
    case .string(let string): room -= string.encodedSize
    case .array(let array):
      let elements = array.span
      room -= 1 + max(1, elements.count)
      guard depth > 0, room >= 0 else { return false }
      for index in elements.indices where !measure(elements[index], depth: depth - 1) {
        return false
      }
    case .object(let object):
      room -= 1 + max(1, 2 * object.count)
      guard depth > 0, room >= 0 else { return false }
      let array = object.members
      let members = array.span
      for index in members.indices {
        room -= members[index].key.encodedSize
        guard measure(members[index].value, depth: depth - 1) else { return false }
      }
    }
    return room >= 0 && doubles <= maxDoubles
  }
}

extension JSON {
  /// The length of `encoded`, if this is a number that is held as an integer.
  package var integerLength: Int? {
    guard case .number(let number) = self, case .integer = number.storage else { return nil }
    return number.encodedSize
  }

  /// Whether this is a string, or a number that is held as an integer.
  package var isStringOrInteger: Bool {
    switch self {
    case .string: true
    case .number(let number): if case .integer = number.storage { true } else { false }
    case .null, .bool, .array, .object: false
    }
  }

  /// Whether this is a scalar that is far too short to need measuring against the limit.
  package func surelyFits(in maxBytes: Int) -> Bool {
    switch self {
    case .null, .bool: "false".utf8.count <= maxBytes
    case .number: isStringOrInteger && Self.maxIntegerLength <= maxBytes
    case .string(let string):
      string.utf8.count < Comparer.bytesPerStep
        && Self.maxEscapeLength * string.utf8.count + 2 <= maxBytes
    case .array, .object: false
    }
  }

  private static var maxIntegerLength: Int { 20 }
  private static var maxEscapeLength: Int { 6 }
}

extension JSON.Number {
  fileprivate var encodedSize: Int {
    switch storage {
    case .integer(let int): return (int < 0 ? 1 : 0) + int.digitCount
    case .decimal(let digits, let scale):
      return (digits < 0 ? 2 : 1) + max(digits.digitCount, Int(scale) + 1)
    case .written: return heldBytes
    case .computed: return JSON.number(self).encoded.count
    }
  }
}

extension Int {
  fileprivate var digitCount: Int {
    var count = 1
    var rest = magnitude
    while rest >= 10 {
      count += 1
      rest /= 10
    }
    return count
  }
}

extension String {
  fileprivate var encodedSize: Int {
    ExactString(self).withBytes { bytes in
      var size = bytes.count + 2
      guard bytes.needEscapes else { return size }
      for byte in bytes where byte.needsEscape { size += byte.escapeLetter == nil ? 5 : 1 }
      return size
    }
  }
}
