import Log

/// The table `state`, which holds all keyed state. JSON is stored as text, and other values as blobs.
struct StateTable {
  private let database: Database

  init(in database: Database) { self.database = database }

  func load() throws(DatabaseError) -> KeyedState {
    var state = KeyedState()
    _ = try database.all("SELECT * FROM state") { row throws(DatabaseError) in
      let key = StateKey(owner: row.text(), section: row.text(), name: row.text())
      state.apply(row.isText ? .setJSON(key, try row.json()) : .setBytes(key, row.bytes()))
    }
    return state
  }

  func apply(_ edits: [StateEdit]) throws(DatabaseError) {
    for edit in edits {
      switch edit {
      case .setJSON(let key, let json): try set(key, to: .utf8(json))
      case .setBytes(let key, let bytes): try set(key, to: .blob(bytes))
      case .remove(let key):
        try database.run(
          "DELETE FROM state WHERE owner = ? AND section = ? AND key = ?",
          [.text(key.owner), .text(key.section), .text(key.name)])
      case .removeSection(let section, let owner):
        try database.run(
          "DELETE FROM state WHERE owner = ? AND section = ?", [.text(owner), .text(section)])
      case .removeOwner(let owner):
        try database.run("DELETE FROM state WHERE owner = ?", [.text(owner)])
      }
    }
  }

  private func set(_ key: StateKey, to value: SQLValue) throws(DatabaseError) {
    try database.run(
      "INSERT INTO state VALUES (?, ?, ?, ?4) ON CONFLICT DO UPDATE SET value = ?4",
      [.text(key.owner), .text(key.section), .text(key.name), value])
  }
}
