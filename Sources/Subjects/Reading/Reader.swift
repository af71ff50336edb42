package import Core
package import Log
package import Signals

/// A subscriber's way through one subject or many. It belongs to one loop.
///
/// A reader holds no values: it is a place in the logs, and it moves only when it is asked.
package protocol Reader: AnyObject {
  /// The next thing to tell the subscriber, with at most `demand` values in it.
  ///
  /// Without demand there are no values, and `buffer` applies to those that wait. After `nil`, the
  /// reader's `wake` is called when there may be more.
  func next(demand: Int) -> Reading?

  /// If `next` would hand out nothing but records of a page that is at hand, calls `body` with the
  /// indices of those. It takes at least the first, and returns the index after the last that it took.
  func takeRecords(_ body: (Page, Range<Int>) -> Int)

  /// Notes that the subscriber can take nothing at all for now, not even an ending.
  func trimWithoutDemand()

  /// A gap that is waiting for demand, for a subscriber that will never have any again.
  /// After this, the reader is only good for more of these and for closing.
  func takeUntoldGap() -> Reading?

  /// Whether `next` returned `nil` only because it is waiting for the store.
  var isLoading: Bool { get }

  /// How many retained values it has yet to take.
  var lag: Int { get }

  /// Whether it reads one subject whose newest value stays true, and would be given that again.
  var isState: Bool { get }

  /// Whether any subject that it reads has yet to tell it of an ending.
  var hasSubjects: Bool { get }

  /// For a reader of patterns, the subjects among them that are named outright.
  var namedSubjects: [Name] { get }

  /// The place after all that `next` has returned.
  var bookmark: Bookmark { get }

  /// Must be called, since the subjects hold on to their readers.
  func close()
}

extension Reader {
  package func takeRecords(_ body: (Page, Range<Int>) -> Int) {}
  package var namedSubjects: [Name] { [] }
}

/// What a reader hands out.
package enum Reading {
  case page(Page)
  /// One record, and the page that it is in. Only a reader with `ReadOptions.readsAhead` gives these.
  case record(Record, in: Page)
  /// `from` is the log that it concerns, or `nil` for all that the reader reads. A completion means
  /// that the reader fell too far behind that log, and reads no more of it.
  case signal(Signal, from: Name?)
  /// The log itself has ended. Unlike a completion, this tells a deletion from a failure.
  case end(Ending, subject: Name, sequence: UInt64)
}

/// Where a reader stood, as an event id holds it.
package enum Bookmark: Hashable, Sendable, LosslessStringConvertible {
  case subject(Position)
  case merged(MergedPosition)

  /// The place after a value in the order of publishing, whichever subjects are read.
  package init(after position: Position) { self = .merged(MergedPosition(after: position)) }

  package init?(_ text: String) {
    if let position = Position(text) {
      self = .subject(position)
    } else if let position = MergedPosition(text) {
      self = .merged(position)
    } else {
      return nil
    }
  }

  /// Whether it is of patterns that an earlier bookmark is known not to be of.
  package func hasPatterns(beyond earlier: Bookmark?) -> Bool {
    guard let earlier = earlier?.merged.tags else { return true }
    return !earlier.isEmpty && !Set(merged.tags).isSubset(of: earlier)
  }

  package var description: String {
    var text: [UInt8] = []
    write(to: &text)
    return String(utf8: text)
  }

  package func write(to text: inout [UInt8]) {
    switch self {
    case .subject(let position): position.write(to: &text)
    case .merged(let position): position.write(to: &text)
    }
  }
}

extension StreamError {
  static func overflow(of subject: Name) -> Self {
    let log = subject.isPrivate ? "the log that it reads" : "the subject \(subject)"
    return Self(code: "overflow", message: "This subscriber fell too far behind \(log).")
  }
}
