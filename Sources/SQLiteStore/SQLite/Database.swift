import CSQLite
import Core
import Glibc

/// One connection to SQLite, for one thread at a time. It prepares each statement once.
final class Database {
  enum Mode {
    case write, read
    /// Reads a database that nobody else has open, and changes and creates no file.
    case inspect(hasLog: Bool)
  }

  /// How many milliseconds it waits for a lock that another connection holds.
  private static let busyTimeoutMilliseconds: Int32 = 50

  /// It has to come before the first connection, and on one thread.
  private static let configuration: Void = weir_sqlite_stop_counting_memory()

  /// Valid for as long as this object lives, and so are the statements.
  private let handle: OpaquePointer?
  private var statements: [String: OpaquePointer] = [:]

  /// The path must be absolute.
  init(at path: String, to mode: Mode) throws(DatabaseError) {
    let (access, query): (Int32, String) =
      switch mode {
      case .write: (SQLITE_OPEN_READWRITE, "")
      case .read: (SQLITE_OPEN_READONLY, "")
      case .inspect(hasLog: false): (SQLITE_OPEN_READONLY, "?immutable=1")
      // Without locks and in exclusive mode, SQLite indexes the log in memory instead of in a file.
      case .inspect(hasLog: true): (SQLITE_OPEN_READWRITE, "?vfs=unix-none")
      }
    Self.configuration
    var handle: OpaquePointer?
    let flags = access | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX
    let code = sqlite3_open_v2(Self.uri(of: path) + query, &handle, flags, nil)
    self.handle = handle
    try check(code)
    if access != SQLITE_OPEN_READONLY, sqlite3_db_readonly(handle, "main") == 1 {
      throw DatabaseError("its database is read-only")
    }
    if case .inspect = mode {
      try check(weir_sqlite_keep_log_on_close(handle))
      try execute("PRAGMA locking_mode = EXCLUSIVE; PRAGMA query_only = ON")
    }
    try execute("PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY")
    sqlite3_busy_timeout(handle, Self.busyTimeoutMilliseconds)
  }

  deinit {
    for statement in statements.values { sqlite3_finalize(statement) }
    sqlite3_close(handle)
  }

  /// How many rows the last statement changed.
  var changes: Int { Int(sqlite3_changes(handle)) }

  /// Runs statements that take no values, and are not worth keeping.
  func execute(_ script: String) throws(DatabaseError) {
    try check(sqlite3_exec(handle, script, nil, nil, nil))
  }

  func run(_ sql: String, _ values: [SQLValue] = []) throws(DatabaseError) {
    try forEach(sql, values) { _ in true }
  }

  func all<Result>(
    _ sql: String, _ values: [SQLValue] = [], _ read: (inout Row) throws(DatabaseError) -> Result
  ) throws(DatabaseError) -> [Result] {
    var results: [Result] = []
    try forEach(sql, values) { row throws(DatabaseError) in
      results.append(try read(&row))
      return true
    }
    return results
  }

  /// The one number that a query gives.
  func number(_ sql: String) throws(DatabaseError) -> Int { try all(sql) { $0.int() }.first ?? 0 }

  /// Visits rows until `visit` returns `false`. It must not run the same statement.
  func forEach(
    _ sql: String, _ values: [SQLValue], _ visit: (inout Row) throws(DatabaseError) -> Bool
  ) throws(DatabaseError) {
    let statement = try prepared(sql)
    defer {
      sqlite3_reset(statement)
      sqlite3_clear_bindings(statement)
    }
    for (index, value) in values.enumerated() {
      try check(value.bind(to: statement, at: Int32(index + 1)))
    }
    while true {
      let code = sqlite3_step(statement)
      guard code == SQLITE_ROW else { return try check(code == SQLITE_DONE ? SQLITE_OK : code) }
      var row = Row(of: statement)
      guard try visit(&row) else { return }
    }
  }

  func transaction(_ body: () throws(DatabaseError) -> Void) throws(DatabaseError) {
    try run("BEGIN")
    do {
      try body()
      try run("COMMIT")
    } catch {
      // After some errors SQLite has rolled back by itself.
      if sqlite3_get_autocommit(handle) == 0 { try? run("ROLLBACK") }
      throw error
    }
  }

  func withoutWaiting(_ body: () -> Void) {
    sqlite3_busy_timeout(handle, 0)
    body()
    sqlite3_busy_timeout(handle, Self.busyTimeoutMilliseconds)
  }

  private func prepared(_ sql: String) throws(DatabaseError) -> OpaquePointer? {
    if let statement = statements[sql] { return statement }
    var statement: OpaquePointer?
    try check(
      sqlite3_prepare_v3(handle, sql, -1, UInt32(SQLITE_PREPARE_PERSISTENT), &statement, nil))
    statements[sql] = statement
    return statement
  }

  private func check(_ code: Int32) throws(DatabaseError) {
    guard code != SQLITE_OK else { return }
    var message = String(cString: sqlite3_errmsg(handle))
    let cause = sqlite3_system_errno(handle)
    if [SQLITE_IOERR, SQLITE_CANTOPEN].contains(code), cause != 0 {
      message += " (\(String(cString: strerror(cause))))"
    }
    let isDamage = [SQLITE_CORRUPT, SQLITE_NOTADB, SQLITE_ERROR].contains(code)
    throw DatabaseError(message, isDamage ? .damage : .access)
  }

  private static func uri(of path: String) -> String {
    "file:" + path.utf8.percentEncoded(keeping: "/")
  }
}
