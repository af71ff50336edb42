package import Core
package import Log

/// A sequence of entries that all nodes of a cluster append to, and all read in one order.
///
/// It is to a cluster what a `Store` is to one node. A store is told what has been decided, whereas
/// an entry only proposes: nobody knows what comes before it until it has been read back. The journal
/// and its follower belong to one loop.
package protocol Journal: AnyObject {
  /// Where values are kept once the entries that brought them are gone.
  var blocks: any BlockStore { get }

  /// The place after the entry that the follower was last given.
  var mark: JournalMark { get }

  func start(telling follower: any JournalFollower)

  /// After an error the entry may or may not have been added.
  func append(_ entry: [UInt8], then: @escaping (StoreError?) -> Void)

  /// Gives the number of the last entry that any node has added. It writes nothing.
  func findEnd(then: @escaping (Result<UInt64, StoreError>) -> Void)

  /// Stores the state at a mark. After that it lets go of the entries before `keeping`.
  func save(
    _ snapshot: [UInt8], at mark: JournalMark, keeping: UInt64,
    then: @escaping (StoreError?) -> Void)

  func measure(then: @escaping (Result<JournalUsage, StoreError>) -> Void)

  /// Finds out whether the store could take this much more. That may fill it for a moment.
  func probe(forRoom size: Int, then: @escaping (_ hasRoom: Bool) -> Void)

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
  /// A write was refused for lack of room, when the journal, its snapshots and its blocks took this
  /// many bytes together. The journal has then dropped all entries that it can do without.
  func journalRanOutOfRoom(at size: Int)
  /// Each entry comes once, with the same number and time on every node.
  func journalHas(_ entry: [UInt8], numbered number: UInt64, at time: Timestamp) throws
  func journalIsAsked(_ question: [UInt8], answer: @escaping ([UInt8]) -> Void)
}

/// What the three parts of a cluster's storage take.
package struct JournalUsage: Sendable {
  /// In bytes.
  package struct Part: Sendable {
    package var size: Int
    /// `nil` unless the part has a limit of its own.
    package var limit: Int?

    package init(size: Int = 0, limit: Int? = nil) {
      self.size = size
      self.limit = limit
    }
  }

  package var entries, snapshots, blocks: Part

  package init(entries: Part = Part(), snapshots: Part = Part(), blocks: Part = Part()) {
    self.entries = entries
    self.snapshots = snapshots
    self.blocks = blocks
  }

  package var total: Int { entries.size + snapshots.size + blocks.size }
}
