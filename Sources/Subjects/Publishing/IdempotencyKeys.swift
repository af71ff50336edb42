package import Core
import Log

/// The idempotency keys of the last ten minutes. Both their number and their memory are limited.
package final class IdempotencyKeys {
  /// A key counts for one incarnation of one subject.
  package struct Key: Hashable {
    package let incarnation: UInt64
    package let text: String

    package init(incarnation: UInt64, text: String) {
      self.incarnation = incarnation
      self.text = text
    }

    /// An estimate of the memory that remembering it takes, with its receipt and its expiry.
    fileprivate var footprint: Int { 192 + text.utf8.count }
  }

  package typealias Committed = (key: Key, digest: UInt64, receipt: Receipt, expiry: Timestamp)

  enum Use {
    case inFlight
    case committed(digest: UInt64, Receipt)
  }

  private var uses: [Key: Use] = [:]
  /// Of the committed keys, earliest first.
  private var expiries = Deque<(key: Key, time: Timestamp)>()
  private var charge: MemoryCharge
  private let maxCount: Int
  private let maxMemory: Int

  init(limits: Limits, in account: MemoryAccount) {
    charge = MemoryCharge(to: account[.bookkeeping])
    maxCount = limits.idempotencyKeys
    maxMemory = limits.keysMemory
  }

  var count: Int { uses.count }

  /// The keys as they are now, earliest expiry first. It may be read outside the lock.
  package var committed: some Sequence<Committed> {
    expiries.lazy.compactMap { [uses] key, expiry in
      guard case .committed(let digest, let receipt) = uses[key] else { return nil }
      return (key, digest, receipt, expiry)
    }
  }

  subscript(key: Key) -> Use? { uses[key] }

  /// Refuses a change that brings a new key, if there are too many. `subject` is `nil` if it is new.
  package func requireRoom(for change: Change, in subject: Subject?) throws(Refusal) {
    if count >= maxCount || charge.size >= maxMemory, isNew(in: change, to: subject) {
      throw .tooManyKeys
    }
  }

  /// Whether a change has a key that is not remembered yet.
  package func isNew(in change: Change, to subject: Subject?) -> Bool {
    guard !change.extras.isEmpty, change.extras.key != nil else { return false }
    return subject.flatMap(change.key).flatMap { uses[$0] } == nil
  }

  func reserve(_ key: Key) { remember(key, as: .inFlight) }

  func release(_ key: Key) {
    if uses.removeValue(forKey: key) != nil { charge.size -= key.footprint }
  }

  /// Keys have to be committed in the order of their expiries.
  package func commit(_ key: Key, digest: UInt64, receipt: Receipt, expiring expiry: Timestamp) {
    remember(key, as: .committed(digest: digest, receipt))
    expiries.append((key, expiry))
  }

  package func removeExpired(at now: Timestamp) {
    while let (key, time) = expiries.first, time <= now {
      release(key)
      expiries.popFirst()
    }
  }

  private func remember(_ key: Key, as use: Use) {
    if uses.updateValue(use, forKey: key) == nil { charge.size += key.footprint }
  }
}
