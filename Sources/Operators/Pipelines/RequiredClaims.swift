package import JSON

/// The claims that a subscriber's token must have for a pipeline to run.
///
/// A missing claim reads as null. Without this check, `.team == $claims.team` would send every
/// value that has no team to every token that has none.
package struct RequiredClaims: Sendable {
  private var paths: Set<[String]> = []

  mutating func add(_ paths: [[String]]) { self.paths.formUnion(paths) }

  mutating func add(_ other: Self) { paths.formUnion(other.paths) }

  /// The dotted path of a required claim that is absent or null. Of several, it is the
  /// alphabetically first.
  package func firstMissing(from claims: JSON.Object) -> String? {
    paths.filter { path in
      path.reduce(JSON.object(claims)) { $0[$1] ?? .null }.isNull
    }
    .map { $0.joined(separator: ".") }.min()
  }
}
