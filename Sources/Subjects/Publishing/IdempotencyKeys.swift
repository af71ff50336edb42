import Core
import Log

/// The idempotency keys of the last ten minutes.
struct IdempotencyKeys {
  struct Key: Hashable {
    let incarnation: UInt64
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

/// For a cluster's snapshot, in which no key is in flight.
extension IdempotencyKeys {
  init(from unpacker: inout Unpacker, epoch: Epoch) throws {
    for _ in 0..<(try unpacker.count()) {
      let key = try Key(incarnation: unpacker.take(), text: unpacker.take())
      expiries.append((key, try unpacker.take()))
      let position = try Position(
        epoch: epoch, incarnation: key.incarnation, offset: unpacker.take(),
        sequence: unpacker.take())
      let receipt = try Receipt(position: position, count: unpacker.take(), didEnd: unpacker.take())
      uses[key] = .committed(digest: try unpacker.take(), receipt)
    }
  }

  func pack(into packer: inout Packer) {
    packer.put(expiries.count)
    for (key, expiry) in expiries {
      guard case .committed(let digest, let receipt) = uses[key] else { continue }
      packer.put(
        key.incarnation, key.text, expiry, receipt.position.offset, receipt.position.sequence)
      packer.put(receipt.count, receipt.didEnd, digest)
    }
  }
}
