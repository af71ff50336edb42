import Broker
import Core
import HTTP

/// Typed readers of query keys. A missing key is `nil`, and a bad value is a problem that names it.
extension Query {
  func value<Value>(
    _ key: String, as expectation: @autoclosure () -> String, _ parse: (String) -> Value?
  ) throws(Problem) -> Value? {
    guard let text = self[key] else { return nil }
    guard let value = parse(text) else {
      throw .invalidParameter(key, text, expected: expectation())
    }
    return value
  }

  func count(_ key: String, in range: ClosedRange<Int> = 0...Int.max) throws(Problem) -> Int? {
    let bounds =
      range.upperBound == .max
      ? ", \(range.lowerBound) or more" : " from \(range.lowerBound) to \(range.upperBound)"
    return try value(key, as: "a whole number" + bounds) { text in
      Int(digits: text.utf8).flatMap { range.contains($0) ? $0 : nil }
    }
  }

  func flag(_ key: String) throws(Problem) -> Bool {
    try value(key, as: "true or false", Bool.init) ?? false
  }

  func duration(_ key: String) throws(Problem) -> Interval? {
    try value(key, as: Interval.syntax, Interval.init)
  }

  /// `from`, where one log is read. The id of a shared pipeline's value is a place in its log too.
  func start() throws(Problem) -> ReadOptions.Start? {
    try value("from", as: ReadOptions.Start.syntax) {
      ReadOptions.Start($0) ?? EventID($0)?.position.map(ReadOptions.Start.after)
    }
  }

  func choice<Choice: CaseIterable & RawRepresentable<String>>(
    _ key: String, of _: Choice.Type = Choice.self
  ) throws(Problem) -> Choice? {
    try value(
      key, as: "one of " + Choice.allCases.map(\.rawValue).joined(separator: ", "), Choice.init)
  }
}
