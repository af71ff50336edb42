import Core

/// A merged reader's interest in subjects that do not exist yet.
final class Watch: Hashable {
  let patterns: [NamePattern]
  let inbox: Inbox
  /// Only the reader's own loop touches this.
  weak var reader: MergedReader?

  init(patterns: [NamePattern], inbox: Inbox) {
    self.patterns = patterns
    self.inbox = inbox
  }

  static func == (lhs: Watch, rhs: Watch) -> Bool { lhs === rhs }
  func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

/// Finds the watches on a name. It is asked when a subject is created, never when one is published to.
struct WatchIndex {
  private var byName: [Name: Set<Watch>] = [:]
  private var byWildcard: [NamePattern: Set<Watch>] = [:]

  mutating func insert(_ watch: Watch) {
    for pattern in watch.patterns {
      if let name = pattern.name {
        byName[name, default: []].insert(watch)
      } else {
        byWildcard[pattern, default: []].insert(watch)
      }
    }
  }

  mutating func remove(_ watch: Watch) {
    for pattern in watch.patterns {
      if let name = pattern.name {
        Self.remove(watch, under: name, from: &byName)
      } else {
        Self.remove(watch, under: pattern, from: &byWildcard)
      }
    }
  }

  func matching(_ name: Name) -> Set<Watch> {
    var found = byName[name] ?? []
    for (pattern, watches) in byWildcard where pattern.matches(name) { found.formUnion(watches) }
    return found
  }

  private static func remove<Key>(
    _ watch: Watch, under key: Key, from index: inout [Key: Set<Watch>]
  ) {
    index[key]?.remove(watch)
    if index[key]?.isEmpty == true { index[key] = nil }
  }
}
