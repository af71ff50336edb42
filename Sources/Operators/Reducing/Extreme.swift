import JSON
import Streams

/// Keeps the first of the least or of the greatest values.
struct Extreme: Reducer {
  /// How `min` and `max` compare values.
  enum Ordering {
    /// In jq's order, of the whole values or of a key.
    case natural(key: Expression?)
    /// By a test of whether `.[0]` comes before `.[1]`.
    case custom(Expression)

    static let members: [any DeclaredMember] = [key, comparison]
    private static let key = Member(optional: "key", .expression)
    private static let comparison = Member(optional: "by", .expression)

    init(_ operands: Operands) throws(DefinitionError) {
      switch (try operands.read(Self.key), try operands.read(Self.comparison)) {
      case (let key, nil): self = .natural(key: key)
      case (nil, let comparison?): self = .custom(comparison)
      default: throw operands.node.error(#"Give at most one of "key" and "by"."#)
      }
    }
  }

  private let ordering: Ordering
  private let keepsGreatest: Bool
  private let scope: Scope
  private var bestKey: Payload?
  private(set) var result: Payload?

  init(by ordering: Ordering, keepsGreatest: Bool, in scope: Scope) {
    self.ordering = ordering
    self.keepsGreatest = keepsGreatest
    self.scope = scope
  }

  var footprint: Int { (result?.footprint ?? 0) + (bestKey?.footprint ?? 0) }

  var holdsState: Bool { result != nil }

  mutating func add(_ item: Item) throws(Rejection) {
    var candidate = item.payload
    if case .natural(let key?) = ordering {
      candidate = Payload(checked: try key.first(for: item.value, in: scope))
    }
    scope.meter.spend(bytes: bestKey?.size ?? 0)
    let value = candidate.parse()
    if let best = bestKey?.parse(),
      try !(keepsGreatest ? precedes(best, value) : precedes(value, best))
    {
      return
    }
    result = item.payload
    bestKey = candidate
  }

  private func precedes(_ first: JSON, _ second: JSON) throws(Rejection) -> Bool {
    guard case .custom(let comparison) = ordering else { return first < second }
    return try comparison.test([first, second], in: scope)
  }

  mutating func transfer(_ archive: Archive) {
    archive.transfer(&bestKey)
    archive.transfer(&result)
  }
}
