import Core

/// The keys that a list is made from, which can be read in order a slice at a time.
struct ListSource<Key: Comparable> {
  /// A key, and the name by which filters select it, if it has one.
  typealias Entry = (key: Key, name: Name?)

  /// How many keys an unfiltered list has.
  let count: Int
  /// The first `limit` entries after a key. It returns fewer only at the end.
  let entries: (_ after: Key?, _ limit: Int) -> [Entry]
}

extension ListSource {
  /// A source of one entry or none.
  init(only entry: Entry?) {
    self.init(count: entry == nil ? 0 : 1) { after, _ in
      guard let entry, after.map({ entry.key > $0 }) ?? true else { return [] }
      return [entry]
    }
  }
}

extension ListSource<Name> {
  /// A source of names that skips those which do not begin as the pattern does.
  init(
    matching pattern: NamePattern?, count: Int, contains: (Name) -> Bool,
    names: @escaping (_ after: Name?, _ limit: Int) -> [Name]
  ) {
    if let name = pattern?.name {
      self.init(only: contains(name) ? (name, name) : nil)
      return
    }
    let stem = pattern.flatMap { Name(String($0.description.prefix { $0 != "*" }.dropLast())) }
    // A slash is the character after the dot, so every name under the stem comes before this.
    let end = stem.map { "\($0)/" }
    self.init(count: count) { after, limit in
      names([after, stem].compactMap(\.self).max(), limit)
        .prefix { name in end.map { name.description < $0 } ?? true }
        .map { ($0, $0) }
    }
  }
}
