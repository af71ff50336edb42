/// How a subscriber or a pipeline's source reads a subject. `nil` is the subject's own way.
package struct ReadOptions: Hashable, Sendable {
  package enum Overflow: String, CaseIterable, Sendable {
    case dropOldest, fail
  }

  package enum Start: Hashable, Sendable, LosslessStringConvertible {
    case start
    case now
    case last(Int)
    case ago(Interval)
    /// The first value that was published at or after a date.
    case time(Timestamp)
    case after(Position)

    /// How to write a start, for error messages.
    package static let syntax =
      "start, now, -N for the last N, a duration such as 5m, an RFC 3339 time, or an event id"

    package var description: String {
      switch self {
      case .start: "start"
      case .now: "now"
      case .last(let count): "-\(count)"
      case .ago(let interval): interval.description
      case .time(let date): date.rfc3339
      case .after(let position): position.description
      }
    }

    package init?(_ text: String) {
      if text == "start" {
        self = .start
      } else if text == "now" {
        self = .now
      } else if text.hasPrefix("-"), let count = Int(digits: text.utf8.dropFirst()) {
        self = .last(count)
      } else if let interval = Interval(text) {
        self = .ago(interval)
      } else if let date = Timestamp(rfc3339: text)
        ?? Timestamp(rfc3339: Self.restoringPlus(in: text))
      {
        self = .time(date)
      } else if let position = Position(text) {
        self = .after(position)
      } else {
        return nil
      }
    }

    /// In a URL's query, the `+` of a time's offset that was not escaped arrives as a space.
    private static func restoringPlus(in text: String) -> String {
      let offset = text.suffix("+00:00".count)
      return offset.first == " " ? text[..<offset.startIndex] + "+" + offset.dropFirst() : text
    }
  }

  /// How many values may wait while there is no demand.
  package var buffer: Int?
  package var overflow: Overflow?
  package var from: Start?
  /// Whether it goes on with every value after its place, even in a `currentValue` subject. A run
  /// does, since to it a restart takes no time.
  package var resumesExactly = false
  /// Whether it is asked for one value at a time, as by a run, and so should fetch a page ahead.
  package var readsAhead = false
  /// Whether `from` is Weir's own doing, and so leaves a `currentValue` subject conflated.
  package var conflatesDespiteStart = false

  package init(buffer: Int? = nil, overflow: Overflow? = nil, from: Start? = nil) {
    self.buffer = buffer
    self.overflow = overflow
    self.from = from
  }

  /// These options, with the others' wherever these say nothing.
  package func merging(defaults: Self) -> Self {
    Self(
      buffer: buffer ?? defaults.buffer, overflow: overflow ?? defaults.overflow,
      from: from ?? defaults.from)
  }
}
