import JSON
import Streams

/// Keeps the first of the least or of the greatest values.
struct Extreme: Reducer {
  private let key: Expression?
  private let scope: Scope
  private let isBetter: (JSON, JSON) -> Bool
  private var bestKey: Payload?
  private(set) var result: Payload?

  init(by key: Expression?, in scope: Scope, isBetter: @escaping (JSON, JSON) -> Bool) {
    self.key = key
    self.scope = scope
    self.isBetter = isBetter
  }

  var footprint: Int { (result?.footprint ?? 0) + (bestKey?.footprint ?? 0) }

  var holdsState: Bool { result != nil }

  mutating func add(_ item: Item) throws(Rejection) {
    var candidate = item.payload
    if let key { candidate = Payload(checked: try key.first(for: item.value, in: scope)) }
    scope.meter.spend(bytes: bestKey?.size ?? 0)
    let value = candidate.parse()
    if let best = bestKey?.parse(), !isBetter(value, best) { return }
    result = item.payload
    bestKey = candidate
  }

  mutating func transfer(_ archive: Archive) {
    archive.transfer(&bestKey)
    archive.transfer(&result)
  }
}
