/// How a subscriber or a pipeline's source reads a subject. An option that is `nil` takes the
/// default of the subject's kind.
package struct ReadOptions: Hashable, Sendable {
  /// What happens when more values wait than `buffer` allows.
  package enum Overflow: String, CaseIterable, Sendable {
    case dropOldest, fail
  }

  /// Where in a subject's history reading begins.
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

    /// Turns ` 02:00` back into `+02:00`. Clients often leave the `+` unescaped in a URL's query,
    /// where it means a space.
    private static func restoringPlus(in text: String) -> String {
      let offset = text.suffix("+00:00".count)
      return offset.first == " " ? text[..<offset.startIndex] + "+" + offset.dropFirst() : text
    }
  }

  /// How many values may wait while there is no demand.
  package var buffer: Int?
  package var overflow: Overflow?
  package var from: Start?
  /// Whether the reader gets every value after its position, even from a `currentValue` subject. A
  /// restored run needs this, because a restart must not change what it sees.
  package var resumesExactly = false
  /// Whether to fetch a page at a time for a reader that takes single values, as a run does.
  package var readsAhead = false
  /// A client that gives `from` gets every value of a `currentValue` subject. This is set when Weir
  /// chose `from` itself, so that the reader still gets only the newest.
  package var conflatesDespiteStart = false

  /// Has the reader begin as if it had subscribed when this was the newest sequence.
  package var beginsAt: UInt64?
  /// Set for a run that also publishes. What it has published comes after `beginsAt`, so if it is given
  /// a subject's last values, those are the last ones now.
  package var seesOwnPublishes = false

  package init(buffer: Int? = nil, overflow: Overflow? = nil, from: Start? = nil) {
    self.buffer = buffer
    self.overflow = overflow
    self.from = from
  }

  /// Fills in `buffer`, `overflow` and `from` where they are `nil`. The flags are reset.
  package func merging(defaults: Self) -> Self {
    Self(
      buffer: buffer ?? defaults.buffer, overflow: overflow ?? defaults.overflow,
      from: from ?? defaults.from)
  }
}
