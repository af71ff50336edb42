import Core

/// The tables, and how an older store comes to have them. docs/storage.md describes them.
///
/// Some names in them are not the code's: `life` is an incarnation, `born` a creation sequence,
/// `graves` tombstones, `death` a deletion sequence, and `notes` signals.
enum Schema {
  /// "Weir" in ASCII, in SQLite's `application_id`.
  static let applicationID = 0x5765_6972

  /// The step at index N takes a store from format N to N + 1. A released step never changes.
  static let migrations = [first, second]

  static var version: Int { migrations.count }

  static let pageSize = 4096

  /// Nothing but this has the empty database open, so it needs no journal.
  static func create(in database: Database) throws(DatabaseError) {
    try database.execute(
      """
      PRAGMA page_size = \(pageSize); PRAGMA auto_vacuum = INCREMENTAL;
      PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF
      """)
    try migrate(database)
    let epoch = Epoch.random()
    try database.run("INSERT INTO store VALUES (?, 0, 0, 0, 0)", [.bits(epoch.value)])
    try database.execute("PRAGMA journal_mode = WAL")
  }

  /// Takes all the steps that remain, or none.
  static func migrate(_ database: Database, by steps: [String] = migrations)
    throws(DatabaseError)
  {
    let version = try database.number("PRAGMA user_version")
    guard version < steps.count else { return }
    try database.transaction { () throws(DatabaseError) in
      for step in steps[version...] { try database.execute(step) }
      if version == 1 { try Chunk.replaceFormat1Checksums(in: database) }
      try database.execute("PRAGMA user_version = \(steps.count)")
    }
  }

  private static let first = """
    PRAGMA application_id = \(applicationID);
    CREATE TABLE store (epoch INT, sequence INT, lives INT, admin_token TEXT);
    CREATE TABLE pipelines (name TEXT PRIMARY KEY, definition TEXT);
    CREATE TABLE defaults (
      pattern TEXT PRIMARY KEY,
      kind TEXT, initial TEXT, count INT, retain_values INT, retain_bytes INT, retain_age INT,
      blocks INT, durable INT, expire INT);
    CREATE TABLE logs (
      life INTEGER PRIMARY KEY, name TEXT, born INT,
      kind TEXT, initial TEXT, count INT, retain_values INT, retain_bytes INT, retain_age INT,
      blocks INT, durable INT, expire INT,
      defined INT, written INT, last_read INT, oldest_time INT, last_shed_at INT,
      head_offset INT, head_bytes INT, head_sequence INT, head_time INT,
      ending_sequence INT, ending_error TEXT);
    CREATE TABLE chunks (
      id INTEGER PRIMARY KEY, life INT,
      end_offset INT, end_bytes INT, end_sequence INT, end_time INT,
      stamps BLOB, checksum INT, data BLOB);
    CREATE UNIQUE INDEX chunks_in_order ON chunks (life, end_offset);
    CREATE TABLE notes (
      life INT, sequence INT, before_offset INT, kind TEXT, number INT, text TEXT,
      PRIMARY KEY (life, sequence)) WITHOUT ROWID;
    CREATE TABLE checkpoints (
      life INTEGER PRIMARY KEY, pipeline TEXT, fingerprint INT, places TEXT, snapshot BLOB);
    CREATE TABLE parts (life INT, shelf INT, part INT, snapshot BLOB, PRIMARY KEY (life, shelf, part));
    CREATE TABLE keys (
      id INTEGER PRIMARY KEY, life INT, key TEXT, digest INT,
      end_offset INT, end_sequence INT, count INT, ended INT, time INT);
    CREATE TABLE graves (id INTEGER PRIMARY KEY, name TEXT, sequence INT, death INT);
    CREATE TABLE reclaim (life INTEGER PRIMARY KEY, before_offset INT);
    CREATE TABLE probe (filler BLOB);
    """

  /// Format 1 has one epoch, which ends here. In that format, a 16,385th tombstone means that older
  /// ones were dropped.
  private static let second = """
    ALTER TABLE store ADD COLUMN epoch_end INT;
    ALTER TABLE store ADD COLUMN epoch_reserved INT;
    UPDATE store SET epoch_reserved = sequence, epoch_end = (
      SELECT coalesce(max(number), 0) FROM (
        SELECT max(born, head_sequence, coalesce(ending_sequence, 0)) AS number FROM logs
        UNION ALL SELECT max(sequence) FROM notes
        UNION ALL SELECT (
          SELECT end_sequence FROM chunks WHERE life = logs.life ORDER BY end_offset DESC LIMIT 1
        ) FROM logs));
    ALTER TABLE logs ADD COLUMN type TEXT;
    ALTER TABLE logs ADD COLUMN verify TEXT;
    ALTER TABLE logs ADD COLUMN presence INT DEFAULT 0;
    ALTER TABLE defaults ADD COLUMN type TEXT;
    ALTER TABLE defaults ADD COLUMN verify TEXT;
    ALTER TABLE defaults ADD COLUMN presence INT DEFAULT 0;
    CREATE TABLE epochs (id INTEGER PRIMARY KEY, epoch INT, last_sequence INT, last_time INT);
    CREATE TABLE clock (since INT, correction INT);
    CREATE TABLE forgotten (pattern TEXT, sequence INT);
    INSERT INTO forgotten
      SELECT '**', death FROM graves WHERE (SELECT count(*) FROM graves) > 16384 ORDER BY id LIMIT 1;

    CREATE TABLE state (owner TEXT, section TEXT, key TEXT, value, PRIMARY KEY (owner, section, key));
    INSERT INTO state SELECT 'pipelines', 'definitions', name, definition FROM pipelines;
    INSERT INTO state SELECT 'server', 'secrets', 'admin-token', CAST(admin_token AS BLOB)
      FROM store WHERE admin_token IS NOT NULL;
    INSERT INTO state SELECT name, 'run', 'pipeline', CAST(pipeline AS BLOB)
      FROM checkpoints JOIN logs USING (life);
    INSERT INTO state SELECT name, 'run', 'fingerprint', CAST(fingerprint AS BLOB)
      FROM checkpoints JOIN logs USING (life);
    INSERT INTO state SELECT name, 'run', 'positions', places FROM checkpoints JOIN logs USING (life);
    INSERT INTO state SELECT name, 'run', 'snapshot', snapshot
      FROM checkpoints JOIN logs USING (life) WHERE snapshot IS NOT NULL;
    INSERT INTO state SELECT name, shelf, part, snapshot FROM parts JOIN logs USING (life);
    DROP TABLE pipelines;
    DROP TABLE checkpoints;
    DROP TABLE parts;
    ALTER TABLE store DROP COLUMN admin_token;
    """
}
