import Core
import Log

/// The idempotency keys of the last ten minutes.
struct IdempotencyKeys {
  struct Key: Hashable {
    let life: UInt64
    let text: String
  }

  enum Use {
    case inFlight
    case committed(digest: UInt64, Receipt)
  }

  private var uses: [Key: Use] = [:]
  private var expiries = Deque<(key: Key, time: Timestamp)>()

  var count: Int { uses.count }

  subscript(key: Key) -> Use? { uses[key] }

  mutating func reserve(_ key: Key) { uses[key] = .inFlight }
  mutating func release(_ key: Key) { uses[key] = nil }

  mutating func commit(_ key: Key, digest: UInt64, receipt: Receipt, at time: Timestamp) {
    uses[key] = .committed(digest: digest, receipt)
    expiries.append((key, time + IdempotencyKey.lifetime))
  }

  mutating func removeExpired(at now: Timestamp) {
    while let (key, time) = expiries.first, time <= now {
      uses[key] = nil
      expiries.popFirst()
    }
  }
}
