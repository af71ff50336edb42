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

  /// The key `from`, on a route that reads one log. It may be the id of a shared pipeline's value.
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

  /// How many items one page of a list may have.
  func pageLimit() throws(Problem) -> Int { try count("limit", in: 1...1000) ?? 100 }

  /// The keys that begin with `param.`, without that prefix, and their values.
  var parameters: Parameters {
    items.filter { $0.key.hasPrefix("param.") }.map { (String($0.key.dropFirst(6)), $0.value) }
  }

  /// The values of a key that may repeat, in order and without duplicates.
  func distinct<Value: Hashable>(
    _ key: String, as expectation: String, _ parse: (String) -> Value?
  ) throws -> [Value] {
    var values: [Value] = []
    var seen: Set<Value> = []
    for text in all(key) {
      guard let value = parse(text) else {
        throw Problem.invalidParameter(key, text, expected: expectation)
      }
      if seen.insert(value).inserted { values.append(value) }
    }
    return values
  }
}
