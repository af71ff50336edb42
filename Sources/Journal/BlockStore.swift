package import Log

/// Blocks of bytes that all nodes of a cluster can read. They never change, and are numbered in the
/// order in which they were added. It belongs to its journal's loop.
package protocol BlockStore: AnyObject {
  /// The most bytes in one block.
  var blockLimit: Int { get }

  /// Adds blocks until `next` gives `nil`. That is told which number its block will have.
  ///
  /// It fails if another node adds a block meanwhile. Some of the blocks may be there all the same.
  func append(
    _ next: @escaping (_ number: UInt64) -> [UInt8]?, then: @escaping (StoreError?) -> Void)

  /// Gives `nil` if there is no such block.
  func read(_ number: UInt64, then: @escaping (Result<[UInt8]?, StoreError>) -> Void)

  /// A block that is gone already is no error.
  func remove(_ numbers: [Range<UInt64>], then: @escaping (StoreError?) -> Void)

  /// Has later reads go to another copy, if there is one, because a block is missing or damaged.
  func turnToAnotherCopy()
}
