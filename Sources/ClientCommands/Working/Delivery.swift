import Core
import JSON

/// One attempt at one value of a group.
struct Delivery {
  let id: String
  let attempt: Int
  /// The name of the subject or the pipeline.
  let source: String
  /// Its JSON, just as it was published.
  let value: ArraySlice<UInt8>
  /// How long the worker has, unless it extends that.
  let ackWithin: Interval

  /// Reads the reply to a `take` of one value. Returns `nil` if there was none to take.
  init?(in reply: Reply) throws {
    // The value stands within the reply's object, its array and an item.
    guard let body = try? Minifier.single(reply.body[...], maxDepth: Limits.deepestJSON + 3),
      let items = Self.member("items", of: body[...]), items.first == UInt8(ascii: "[")
    else { throw Refusal(reply) }
    let item = items.dropFirst().dropLast()
    if item.isEmpty { return nil }

    func parsed(_ name: String) -> JSON? {
      Self.member(name, of: item).map { JSON(minified: Array($0)) }
    }
    guard let id = parsed("id")?.string, let attempt = parsed("attempt")?.int,
      let source = (parsed("subject") ?? parsed("pipeline"))?.string,
      let value = Self.member("value", of: item)
    else { throw Refusal(reply) }
    self.id = id
    self.attempt = attempt
    self.source = source
    self.value = value
    ackWithin = .milliseconds(
      reply[header: "weir-ack-within"].flatMap { Int(digits: $0.utf8) } ?? 30_000)
  }

  /// The text of a member. Parsing the object and writing the member again could respell it.
  private static func member(_ name: String, of object: ArraySlice<UInt8>) -> ArraySlice<UInt8>? {
    var finder = MemberFinder()
    var places = MemberFinder.Places(repeating: 0..<0)
    guard let index = finder.add(name), finder.find(in: object.span, &places),
      !places[index].isEmpty
    else { return nil }
    return object.dropFirst(places[index].lowerBound).prefix(places[index].count)
  }
}
