import Core
import Glibc

/// The folder of a store, locked for as long as this object or its process lives.
final class Folder: Sendable {
  enum File: String, CaseIterable {
    case database = "weir.db"
    /// SQLite's write-ahead log.
    case log = "weir.db-wal"
    /// The index of that log.
    case logIndex = "weir.db-shm"
    /// A database that is being created.
    case draft = "weir.db.new"
  }

  private let descriptor: Int32
  private let absolutePath: String

  /// Creates it and its parents if need be.
  init(at path: String) throws(DatabaseError) {
    for end in path.indices.dropFirst() where path[end] == "/" {
      mkdir(String(path[..<end]), 0o755)
    }
    guard mkdir(path, 0o700) == 0 || errno == EEXIST else { throw .system(cannot: "create it") }
    guard let resolved = realpath(path, nil) else { throw .system(cannot: "open it") }
    absolutePath = String(cString: resolved)
    free(resolved)
    descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
    guard descriptor >= 0 else { throw .system(cannot: "open it") }
    guard flock(descriptor, LOCK_EX | LOCK_NB) == 0 else {
      throw errno == EWOULDBLOCK ? DatabaseError("", .inUse) : .system(cannot: "lock it")
    }
  }

  deinit { close(descriptor) }

  /// The file system's size and what is free of it, unless it does not tell.
  var disk: (size: Int, free: Int)? {
    var status = statvfs()
    guard fstatvfs(descriptor, &status) == 0, status.f_blocks > 0 else { return nil }
    func bytes(_ blocks: UInt) -> Int {
      Int(clamping: blocks).saturatingMultiplied(by: Int(clamping: status.f_frsize))
    }
    return (bytes(status.f_blocks), bytes(status.f_bavail))
  }

  func path(of file: File) -> String { "\(absolutePath)/\(file.rawValue)" }

  /// What all its files take.
  var size: Int { File.allCases.reduce(0) { $0 + (size(of: $1) ?? 0) } }

  /// `nil` if it is not there.
  func size(of file: File) -> Int? {
    var status = stat()
    return fstatat(descriptor, file.rawValue, &status, 0) == 0 ? status.st_size : nil
  }

  /// Only for a file that SQLite does not have open, whose locks a `close` would drop.
  func firstBytes(_ count: Int, of file: File) throws(DatabaseError) -> [UInt8] {
    let opened = openat(descriptor, file.rawValue, O_RDONLY | O_CLOEXEC)
    guard opened >= 0 else { throw .system(cannot: "read \(file.rawValue)") }
    defer { close(opened) }
    var bytes = [UInt8](repeating: 0, count: count)
    let length = read(opened, &bytes, count)
    return Array(bytes.prefix(max(0, length)))
  }

  /// The database gets its name only when it is whole, so a crash leaves no half of one.
  func createStore() throws(DatabaseError) {
    guard size(of: .log) ?? 0 == 0 else {
      throw DatabaseError(
        "there is a \(File.log.rawValue) but no \(File.database.rawValue)", .damage)
    }
    let flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC
    let draft = openat(descriptor, File.draft.rawValue, flags, 0o600)
    guard draft >= 0 else { throw .system(cannot: "create \(File.database.rawValue)") }
    defer { close(draft) }
    try Schema.create(in: Database(at: path(of: .draft), to: .write))
    guard fsync(draft) == 0,
      renameat(descriptor, File.draft.rawValue, descriptor, File.database.rawValue) == 0
    else { throw .system(cannot: "create \(File.database.rawValue)") }
    fsync(descriptor)
    // The folder may be new as well.
    let parent = openat(descriptor, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC)
    fsync(parent)
    close(parent)
  }
}
