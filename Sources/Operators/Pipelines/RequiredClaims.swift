package import JSON

/// The claims without which a pipeline is not run.
///
/// A missing claim reads as null, so `.team == $claims.team` would otherwise hand every value that
/// has no team to every token that has none.
package struct RequiredClaims: Sendable {
  private var paths: Set<[String]> = []

  mutating func add(_ paths: [[String]]) { self.paths.formUnion(paths) }

  mutating func add(_ other: Self) { paths.formUnion(other.paths) }

  /// The first that is absent or null, with dots between the parts of its path.
  package func firstMissing(from claims: JSON.Object) -> String? {
    paths.filter { path in
      path.reduce(JSON.object(claims)) { $0[$1] ?? .null }.isNull
    }
    .map { $0.joined(separator: ".") }.min()
  }
}
