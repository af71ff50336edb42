/// The names that are kept in memory only, such as the demo's. Their definitions, values and
/// tombstones never reach the store.
package struct TransientNames: Sendable {
  private let patterns: [NamePattern]

  package init(_ patterns: [NamePattern] = []) { self.patterns = patterns }

  package var isEmpty: Bool { patterns.isEmpty }

  package func contains(_ name: Name) -> Bool { patterns.contains { $0.matches(name) } }
  /// Whether one of the transient patterns covers every name that this one matches.
  package func contains(_ pattern: NamePattern) -> Bool {
    patterns.contains { $0.contains(pattern) }
  }
}
