/// Why a store was not opened, and what to do about it.
package struct OpenError: Error, CustomStringConvertible {
  package let description: String

  init(at path: String, _ error: DatabaseError) {
    let elsewhere = "give --data another folder"
    description =
      switch error.kind {
      case .inUse:
        "another Weir is using the store in \(path). Stop that one first, or \(elsewhere)."
      case .newerFormat:
        "the store in \(path) is from a newer Weir: \(error.message). It was left untouched. "
          + "Run that release or a later one, or \(elsewhere)."
      case .damage:
        "the store in \(path) is corrupt: \(error.message). It was left untouched. "
          + "Restore a backup, or move the folder aside to start empty."
      case .access:
        "the store in \(path) cannot be used: \(error.message). "
          + "Check its permissions and free space, \(elsewhere), or use --memory."
      }
  }
}
