import Core
import Log

/// Looks a store over before anything is written to it, so that one that is refused stays as it was.
enum Inspection {
  /// A store up to this size is read whole. Doing that to a larger one would delay every start.
  private static let smallStore = 16 << 20

  /// Returns what the store holds, or `nil` if it has to be migrated before that can be read.
  static func inspect(_ folder: Folder) throws(DatabaseError) -> Contents? {
    let size = folder.size(of: .database) ?? 0
    let logSize = folder.size(of: .log) ?? 0
    // SQLite would take an empty file for a new database, and drop a log that it cannot read.
    guard size > 0 else {
      throw DatabaseError("\(Folder.File.database.rawValue) is empty", .damage)
    }
    if logSize > 0, !isHeaderOfLog(try folder.firstBytes(4, of: .log)) {
      throw .damage(in: Folder.File.log.rawValue)
    }
    let database = try Database(at: folder.path(of: .database), to: .inspect(hasLog: logSize > 0))
    let version = try database.number("PRAGMA user_version")
    guard try database.number("PRAGMA application_id") == Schema.applicationID, version > 0 else {
      throw DatabaseError("\(Folder.File.database.rawValue) is not a database of Weir's", .damage)
    }
    guard version <= Schema.version else {
      throw DatabaseError(
        "its format is \(version), and this one reads up to \(Schema.version)", .newerFormat)
    }
    if size + logSize <= smallStore { try verify(database, format: version) }
    return version == Schema.version ? try Contents(of: database) : nil
  }

  private static func verify(_ database: Database, format: Int) throws(DatabaseError) {
    var fault = try database.all("PRAGMA integrity_check(1)") { $0.text() }.first { $0 != "ok" }
    try ChunkReader(of: database, format: format) { fault = fault ?? $0 }.verifyAll()
    guard let fault else { return }
    throw DatabaseError(String(fault.split(separator: "\n").last ?? ""), .damage)
  }

  /// SQLite's magic number, or the zeros that a power cut can leave of a log with no commit yet.
  private static func isHeaderOfLog(_ bytes: [UInt8]) -> Bool {
    [[0x37, 0x7f, 0x06, 0x82], [0x37, 0x7f, 0x06, 0x83], [0, 0, 0, 0]].contains(bytes)
  }
}
