/// Names of which the store is told nothing: no definition, no value and no tombstone.
package struct TransientNames: Sendable {
  private let patterns: [NamePattern]

  package init(_ patterns: [NamePattern] = []) { self.patterns = patterns }

  package var isEmpty: Bool { patterns.isEmpty }

  package func contains(_ name: Name) -> Bool { patterns.contains { $0.matches(name) } }
  package func contains(_ pattern: NamePattern) -> Bool {
    patterns.contains { $0.contains(pattern) }
  }
}
