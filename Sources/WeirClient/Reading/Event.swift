public import Foundation

extension Weir {
  /// Something that happens in a stream, other than its end.
  public enum Event<Value> {
    /// A value, with the id from which ``Weir/Start/after(_:)`` resumes.
    case value(Value, id: String)
    /// Values were dropped at this place.
    case gap(Gap)
    /// Continuity is lost. Discard whatever you have derived from the stream.
    case reset(Reset)
    /// An operator has skipped a value.
    case warning(Failure)
  }

  /// Values that a reader has missed, because they were no longer retained.
  public struct Gap: Hashable, Sendable, Decodable {
    /// How many, if that is known.
    public let missed: Int?
    /// The subject that dropped them, if it was one.
    public let subject: String?
  }

  /// A break in a stream, after which it starts afresh.
  public struct Reset: Hashable, Sendable, Decodable {
    /// `restarted`, `redefined` or `unknown_id`.
    public let reason: String
  }

  /// The error with which a stream has failed, or for which an operator has skipped a value.
  public struct Failure: Hashable, Sendable, Decodable {
    /// A word to switch on, such as `deleted`.
    public let code: String
    /// What went wrong, if the error says.
    public let message: String?

    private enum CodingKeys: CodingKey {
      case code, message
    }

    /// Reads an error. Its publisher may have given it any JSON as a message, and only text is kept.
    public init(from decoder: any Decoder) throws {
      let members = try decoder.container(keyedBy: CodingKeys.self)
      code = try members.decode(String.self, forKey: .code)
      message = try? members.decode(String.self, forKey: .message)
    }
  }

  /// Where in the retained values reading begins.
  public enum Start: Hashable, Sendable {
    /// At the oldest.
    case start
    /// At the next that is published.
    case now
    /// At the last so many.
    case last(Int)
    /// At the first that was published within this time before now.
    case ago(Duration)
    /// At the first that was published at this time or later.
    case time(Date)
    /// After the value that has this event id.
    case after(String)

    /// As the query key `from` has it.
    var text: String {
      switch self {
      case .start: "start"
      case .now: "now"
      case .last(let count): "-\(count)"
      case .ago(let duration): String(format: "%.0fms", duration / .milliseconds(1))
      case .time(let date):
        date.formatted(Date.ISO8601FormatStyle(includingFractionalSeconds: true))
      case .after(let id): id
      }
    }
  }
}

extension Weir.Event: Sendable where Value: Sendable {}
extension Weir.Event: Equatable where Value: Equatable {}
