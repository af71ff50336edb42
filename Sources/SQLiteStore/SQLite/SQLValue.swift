import CSQLite
import Core

/// What is bound to a statement's `?`. Nothing that a client sent is ever part of the SQL itself.
enum SQLValue {
  case null
  case int(Int)
  case utf8([UInt8])
  case blob([UInt8])

  /// SQLite's integers are signed, so the largest of these are stored as negative ones.
  static func bits(_ number: UInt64) -> Self { .int(Int(truncatingIfNeeded: number)) }
  static func flag(_ flag: Bool) -> Self { .int(flag ? 1 : 0) }
  static func time(_ time: Timestamp) -> Self { .int(time.microseconds) }
  static func text(_ text: some CustomStringConvertible) -> Self {
    .utf8(Array(text.description.utf8))
  }

  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    switch self {
    case .null: sqlite3_bind_null(statement, index)
    case .int(let number): sqlite3_bind_int64(statement, index, Int64(number))
    case .utf8(let bytes): weir_sqlite_bind_text(statement, index, bytes, UInt64(bytes.count))
    case .blob(let bytes): weir_sqlite_bind_blob(statement, index, bytes, UInt64(bytes.count))
    }
  }
}
