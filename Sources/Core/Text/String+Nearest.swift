extension String {
  /// The candidate that this is most likely a misspelling of, if any is close.
  package func nearest(in candidates: some Sequence<String>) -> String? {
    let typed = utf8.prefix(64).map(\.lowercased)
    let scored = candidates.map { ($0, editDistance(typed, $0.utf8.map(\.lowercased))) }
    guard let (best, distance) = scored.min(by: { ($0.1, $0.0) < ($1.1, $1.0) }) else { return nil }
    return distance <= Swift.max(1, (typed.count + 1) / 3) ? best : nil
  }
}

/// Counts insertions, deletions, replacements, and swaps of neighbours.
private func editDistance(_ a: [UInt8], _ b: [UInt8]) -> Int {
  var rows = [Array(0...b.count)]
  for i in a.indices {
    var row = [i + 1]
    for j in b.indices {
      var cost = min(rows[i][j + 1] + 1, row[j] + 1, rows[i][j] + (a[i] == b[j] ? 0 : 1))
      if i > 0, j > 0, a[i] == b[j - 1], a[i - 1] == b[j] {
        cost = min(cost, rows[i - 1][j - 1] + 1)
      }
      row.append(cost)
    }
    rows.append(row)
  }
  return rows[a.count][b.count]
}
