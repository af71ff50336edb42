public import Foundation

extension Weir {
  /// One attempt at one value of a group.
  public struct Delivery: Hashable, Sendable {
    /// It is the same on every attempt and is no other value's, so it can be an idempotency key.
    public let id: String
    /// Which attempt this is, from 1.
    public let attempt: Int
    /// The name of the subject or the pipeline that the value is from.
    public let source: String
    /// When the value was published.
    public let time: Date
  }
}

/// The reply to a `take`.
struct Taken<Value: Decodable>: Decodable {
  struct Item: Decodable {
    private enum CodingKeys: CodingKey {
      case id, attempt, subject, pipeline, time, value
    }

    let delivery: Weir.Delivery
    /// A value of another type fails by itself, so that it can be given back.
    let value: Result<Value, any Error>

    init(from decoder: any Decoder) throws {
      let members = try decoder.container(keyedBy: CodingKeys.self)
      delivery = Weir.Delivery(
        id: try members.decode(String.self, forKey: .id),
        attempt: try members.decode(Int.self, forKey: .attempt),
        source: try members.decode(
          String.self, forKey: members.contains(.subject) ? .subject : .pipeline),
        time: Date(timeIntervalSince1970: try members.decode(Double.self, forKey: .time)))
      value = Result { try members.decode(Value.self, forKey: .value) }
    }
  }

  let items: [Item]
}
