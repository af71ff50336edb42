import Core

/// A merged reader's interest in subjects that do not exist yet.
final class Watch: Hashable {
  let selection: PatternSelection
  /// Set if new subjects have to hold their values for it.
  let durableReader: Name?
  let inbox: Inbox
  /// Only the reader's own loop touches this.
  weak var reader: MergedReader?

  init(of selection: PatternSelection, for durableReader: Name?, inbox: Inbox) {
    self.selection = selection
    self.durableReader = durableReader
    self.inbox = inbox
  }

  static func == (lhs: Watch, rhs: Watch) -> Bool { lhs === rhs }
  func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

/// Finds the watches on a name. It is asked when a subject is created, never when one is published to.
///
/// It is a tree of segments, so that patterns which cannot match cost nothing.
struct WatchIndex {
  private final class Node {
    var watches: Set<Watch> = []
    var children: [Substring: Node] = [:]
  }

  private let root = Node()

  mutating func insert(_ watch: Watch) {
    for pattern in watch.selection.patterns {
      var node = root
      for segment in pattern.description.split(separator: ".") {
        let child = node.children[segment] ?? Node()
        node.children[segment] = child
        node = child
      }
      node.watches.insert(watch)
    }
  }

  mutating func remove(_ watch: Watch) {
    for pattern in watch.selection.patterns {
      Self.remove(watch, at: pattern.description.split(separator: ".")[...], under: root)
    }
  }

  func matching(_ name: Name) -> Set<Watch> {
    guard !name.isPrivate, !root.children.isEmpty else { return [] }
    var (nodes, found) = ([root], Set<Watch>())
    for segment in name.description.split(separator: ".") {
      for node in nodes { found.formUnion(node.children["**"]?.watches ?? []) }
      nodes = nodes.flatMap { [$0.children[segment], $0.children["*"]].compactMap(\.self) }
    }
    return nodes.reduce(into: found) { $0.formUnion($1.watches) }
  }

  /// It recurses once for each segment, and a name is short.
  private static func remove(_ watch: Watch, at path: ArraySlice<Substring>, under node: Node) {
    guard let segment = path.first else {
      _ = node.watches.remove(watch)
      return
    }
    guard let child = node.children[segment] else { return }
    remove(watch, at: path.dropFirst(), under: child)
    if child.watches.isEmpty, child.children.isEmpty { node.children[segment] = nil }
  }
}
