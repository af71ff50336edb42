package import Core
package import Log

/// A sequence of entries that all nodes of a cluster append to, and all read in one order.
///
/// It is to a cluster what a `Store` is to one node. A store is told what has been decided, whereas
/// an entry only proposes: nobody knows what comes before it until it has been read back. The journal
/// and its follower belong to one loop.
package protocol Journal: AnyObject {
  func start(telling follower: any JournalFollower)

  /// After an error the entry may or may not have been added.
  func append(_ entry: [UInt8], then: @escaping (StoreError?) -> Void)

  /// Stores the state after the entry that the follower is being given, and then lets go of the entries before `keeping`.
  func save(
    snapshotAfter entry: UInt64, keeping: UInt64, nextPiece: @escaping () -> [UInt8]?,
    then: @escaping () -> Void)

  /// Asks the other nodes, outside the journal. `receive` gets each answer, and `nil` when time is
  /// up, for as long as it returns `true`.
  func ask(_ question: [UInt8], receive: @escaping ([UInt8]?) -> Bool)
}

/// What a `Journal` tells its node: the entries, in order, and whether the journal can be reached.
package protocol JournalFollower: AnyObject {
  /// It comes once, and first. The entries that follow are those after the snapshot.
  func journalDidOpen(epoch: Epoch, snapshot: [UInt8]?) throws
  func journalIsWithinReach(entryLimit: Int)
  func journalIsOutOfReach(because error: StoreError)
  /// Each entry comes once, with the same number and time on every node.
  func journalHas(_ entry: [UInt8], numbered number: UInt64, at time: Timestamp) throws
  func journalIsAsked(_ question: [UInt8], answer: @escaping ([UInt8]) -> Void)
}
