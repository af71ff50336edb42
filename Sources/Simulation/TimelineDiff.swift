import JSON

/// Two timelines side by side, with the events of one time on the same rows and `!` where they differ.
struct TimelineDiff: CustomStringConvertible {
  private struct Row {
    let time: JSON
    let expected: JSON?
    let actual: JSON?
    let agrees: Bool
  }

  private static let maxRows = 40
  private static let rowsBeforeDifference = 5
  private static let maxCellLength = 200
  /// A longer cell pushes only its own row aside.
  private static let maxColumnWidth = 48

  private var rows: [Row] = []

  init(expected: [JSON], actual: [JSON], matching matches: (JSON, JSON) -> Bool) {
    var left = expected[...]
    var right = actual[...]
    while let time = [left.first, right.first].compactMap({ $0?["at"] }).min() {
      let expected = left.first?["at"] == time ? left.popFirst() : nil
      let actual = right.first?["at"] == time ? right.popFirst() : nil
      let agrees = if let expected, let actual { matches(expected, actual) } else { false }
      rows.append(Row(time: time, expected: expected, actual: actual, agrees: agrees))
    }
  }

  var description: String {
    let start = max(0, (rows.firstIndex { !$0.agrees } ?? 0) - Self.rowsBeforeDifference)
    let shown = rows.dropFirst(start).prefix(Self.maxRows)
    let table =
      [(" ", "ms", "expected", "actual")]
      + shown.map {
        ($0.agrees ? " " : "!", $0.time.description, Self.cell($0.expected), Self.cell($0.actual))
      }
    let timeWidth = table.map(\.1.count).max() ?? 0
    let width = min(Self.maxColumnWidth, table.map(\.2.count).max() ?? 0)
    func padding(_ text: String, to width: Int) -> String {
      String(repeating: " ", count: max(0, width - text.count))
    }
    var lines = table.map {
      "\($0) \(padding($1, to: timeWidth))\($1)  \($2)\(padding($2, to: width))  \($3)"
    }
    if start > 0 { lines.insert("  (\(start) rows that agree)", at: 1) }
    if shown.endIndex < rows.count { lines.append("  (\(rows.count - shown.endIndex) more rows)") }
    return lines.joined(separator: "\n")
  }

  private static func cell(_ event: JSON?) -> String {
    guard let (key, value) = event?.object?.first(where: { $0.key != "at" }) else { return "-" }
    let text = key == "finish" && value == true ? key : "\(key) \(value)"
    return text.count > maxCellLength ? text.prefix(maxCellLength) + "…" : text
  }
}
