import CSQLite
import Core
import JSON

/// Reads a result's columns from left to right. It is valid only within the visit that it is given to.
struct Row {
  /// Far beyond any count, size or sequence, and small enough that adding two cannot overflow.
  private static let maxCount = 1 << 61

  private let statement: OpaquePointer?
  private var column: Int32 = 0

  init(of statement: OpaquePointer?) { self.statement = statement }

  /// Whether the next column holds text.
  var isText: Bool { sqlite3_column_type(statement, column) == SQLITE_TEXT }

  mutating func int() -> Int { Int(sqlite3_column_int64(statement, advance())) }
  mutating func bits() -> UInt64 { UInt64(truncatingIfNeeded: int()) }
  mutating func flag() -> Bool { int() != 0 }
  mutating func time() -> Timestamp { Timestamp(microseconds: int()) }
  mutating func text() -> String { String(utf8: bytes()) }

  mutating func bytes() -> [UInt8] {
    let column = advance()
    let start = sqlite3_column_blob(statement, column)
    return Array(
      UnsafeRawBufferPointer(start: start, count: Int(sqlite3_column_bytes(statement, column))))
  }

  mutating func count() throws(DatabaseError) -> Int {
    let count = int()
    guard (0...Self.maxCount).contains(count) else { throw lastColumnIsDamaged }
    return count
  }

  mutating func serial() throws(DatabaseError) -> UInt64 { UInt64(try count()) }

  mutating func json() throws(DatabaseError) -> [UInt8] {
    guard let json = try? Minifier.single(bytes()[...], maxDepth: 2 * Limits.deepestJSON) else {
      throw lastColumnIsDamaged
    }
    return json
  }

  mutating func parsed<Value>(by parse: (String) -> Value?) throws(DatabaseError) -> Value {
    guard let value = parse(text()) else { throw lastColumnIsDamaged }
    return value
  }

  /// Passes over the column if it is NULL.
  mutating func optional<Value, Failure>(_ read: (inout Self) throws(Failure) -> Value)
    throws(Failure) -> Value?
  {
    guard sqlite3_column_type(statement, column) == SQLITE_NULL else { return try read(&self) }
    column += 1
    return nil
  }

  private var lastColumnIsDamaged: DatabaseError {
    .damage(in: "the \(String(cString: sqlite3_column_name(statement, column - 1))) of a row")
  }

  private mutating func advance() -> Int32 {
    defer { column += 1 }
    return column
  }
}
