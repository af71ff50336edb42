package import Core

/// The memory for requests and their replies, which the `API`s of all loops share.
///
/// Bodies have two pools, so that a body of moderate size never waits behind a large one.
package final class RequestMemory: Sendable {
  /// A body up to this size needs no reservation. It is less than a connection buffers anyway.
  static let maxFreeBody = 32 << 10
  private static let maxModerateBody = 2 << 20

  let account: MemoryAccount
  /// How many replies and event streams wait for memory.
  let waitingReplies = Gauge()
  /// For bodies of a known, moderate size, and for the long lines of uploads.
  let moderateBodies: MemoryPool
  private let largeBodies: MemoryPool

  package init(account: MemoryAccount, limits: Limits) {
    self.account = account
    moderateBodies = MemoryPool(limit: limits.bodiesMemory / 4, countedIn: account[.bodies])
    largeBodies = MemoryPool(limit: limits.bodiesMemory / 4 * 3, countedIn: account[.bodies])
  }

  var waitingBodies: Int { moderateBodies.waiting + largeBodies.waiting }

  /// The pool for a body that has at most this size once it is decompressed.
  func pool(forBodyOf size: Int) -> MemoryPool {
    size <= Self.maxModerateBody ? moderateBodies : largeBodies
  }
}
