/// Values by pattern. It finds those whose patterns match a name without trying the other patterns.
package struct PatternTrie<Value> {
  private struct Node {
    var entry: (pattern: NamePattern, value: Value)?
    /// By segment. The wildcards are segments like any other, since no name contains them.
    var children: [Substring: Node] = [:]

    var isEmpty: Bool { entry == nil && children.isEmpty }

    /// It recurses once for each segment, and a pattern is short.
    mutating func update(at path: ArraySlice<Substring>, _ change: (inout Node) -> Void) {
      guard let segment = path.first else { return change(&self) }
      children[segment, default: Node()].update(at: path.dropFirst(), change)
      if children[segment]?.isEmpty == true { children[segment] = nil }
    }

    var entries: [(pattern: NamePattern, value: Value)] {
      (entry.map { [$0] } ?? []) + children.values.flatMap(\.entries)
    }
  }

  /// How many patterns have a value.
  package private(set) var count = 0
  private var root = Node()

  package init() {}

  /// In no order.
  package var entries: [(pattern: NamePattern, value: Value)] { root.entries }

  package subscript(pattern: NamePattern) -> Value? {
    let segments = pattern.description.split(separator: ".")
    return segments.reduce(root as Node?) { $0?.children[$1] }?.entry?.value
  }

  /// Changes the value of a pattern in place. Setting it to `nil` removes the pattern.
  package mutating func update(_ pattern: NamePattern, _ change: (inout Value?) -> Void) {
    var added = 0
    root.update(at: pattern.description.split(separator: ".")[...]) { node in
      var value = node.entry.take()?.value
      if value != nil { added -= 1 }
      change(&value)
      if value != nil { added += 1 }
      node.entry = value.map { (pattern, $0) }
    }
    count += added
  }

  /// In no order. No pattern matches a private name.
  package func entries(matching name: Name) -> [(pattern: NamePattern, value: Value)] {
    guard count > 0, !name.isPrivate else { return [] }
    var nodes = [root]
    var found: [(pattern: NamePattern, value: Value)] = []
    for segment in name.description.split(separator: ".") {
      found += nodes.compactMap { $0.children["**"]?.entry }
      nodes = nodes.flatMap { [$0.children[segment], $0.children["*"]].compactMap(\.self) }
    }
    return found + nodes.compactMap(\.entry)
  }
}

extension PatternTrie {
  package mutating func insert<Element>(_ element: Element, at pattern: NamePattern)
  where Value == Set<Element> {
    update(pattern) { set in
      if set?.insert(element) == nil { set = [element] }
    }
  }

  package mutating func remove<Element>(_ element: Element, at pattern: NamePattern)
  where Value == Set<Element> {
    update(pattern) { set in
      set?.remove(element)
      if set?.isEmpty == true { set = nil }
    }
  }
}
