import Core
import Log
import TestSupport
import Testing

@testable import SQLiteStore

struct OpeningTests {
  private let bench: Bench

  init() throws {
    bench = try Bench()
    for _ in 0..<10 { try bench.append([digits(3000)]) }
  }

  /// Opens a changed copy of the store, and expects a refusal that leaves every file as it was.
  private func expectRefusal(
    saying words: String, after change: (ScratchFolder) throws -> Void = { _ in }
  )
    throws
  {
    let folder = try ScratchFolder(copying: bench.folder)
    try change(folder)
    let before = try folder.files()
    let refusal = #expect(throws: OpenError.self) { try Bench(in: folder) }?.description ?? ""
    #expect(refusal.contains(words) && refusal.contains(folder.path))
    #expect(try folder.files() == before)
  }

  private func foldLogIn() throws { try bench.execute("PRAGMA wal_checkpoint(TRUNCATE)") }

  @Test func aFolderIsForOneStoreAtATime() throws {
    let refusal = #expect(throws: OpenError.self) { try Bench(in: bench.folder) }
    #expect(refusal?.description.contains("another Weir") == true)
  }

  @Test(arguments: [false, true]) func aNewerFormatIsRefused(isFoldedIn: Bool) throws {
    try bench.execute("PRAGMA user_version = \(Schema.version + 1)")
    if isFoldedIn { try foldLogIn() }
    try expectRefusal(saying: "newer Weir")
  }

  @Test(arguments: [
    "PRAGMA application_id = 7", "DROP TABLE notes", "DELETE FROM store",
    "UPDATE logs SET name = 'no name'", "UPDATE logs SET head_offset = -1",
    "UPDATE chunks SET checksum = 0", "INSERT INTO state VALUES ('o', 's', 'k', '{')",
  ])
  func rowsThatMakeNoSenseAreRefused(sql: String) throws {
    try bench.execute(sql)
    try expectRefusal(saying: "corrupt")
  }

  @Test func aDamagedDatabaseIsRefused() throws {
    try foldLogIn()
    let whole = try #require(bench.folder.files()["weir.db"])
    var holed = whole
    holed.replaceSubrange(whole.count - 8192..<whole.count, with: digits(8192))
    for bytes in [[], digits(whole.count), Array(whole.prefix(whole.count / 2)), holed] {
      try expectRefusal(saying: "corrupt") { try $0.write(bytes, to: "weir.db") }
    }
  }

  @Test func aWriteAheadLogThatCannotBeUsedIsRefused() throws {
    try expectRefusal(saying: "corrupt") { try $0.write(digits(5000), to: "weir.db-wal") }
    let folder = ScratchFolder()
    try folder.write(try #require(bench.folder.files()["weir.db-wal"]), to: "weir.db-wal")
    #expect(throws: OpenError.self) { try Bench(in: folder) }
  }

  @Test func aCrashWhileCreatingLeavesNothingInTheWay() throws {
    let folder = ScratchFolder()
    try folder.write(digits(100), to: "weir.db.new")
    #expect(try Bench(in: folder).contents.logs.isEmpty)
  }

  @Test func migrationsAreTakenAllOrNotAtAll() throws {
    let database = try Database(at: bench.folder.path + "/weir.db", to: .write)
    let next = Schema.migrations + ["ALTER TABLE logs ADD COLUMN added INT DEFAULT 7"]
    #expect(throws: DatabaseError.self) { try Schema.migrate(database, by: next + ["nonsense"]) }
    #expect(try database.number("PRAGMA user_version") == Schema.version)
    try Schema.migrate(database, by: next)
    #expect(try database.number("PRAGMA user_version") == Schema.version + 1)
    #expect(try database.number("SELECT added FROM logs") == 7)
  }
}
