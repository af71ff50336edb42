import Core
import Journal
import Log

/// Removes the blocks that no subject needs any more. It belongs to the journal's loop.
///
/// One node does this for all. Garbage stays in the shared state until that node reports it gone, so
/// another can take over at any point. A page goes only after the extents that it lists.
final class GarbageCollector {
  private static let batchSize = 256

  private let node: ClusterNode
  private let loader: ExtentLoader
  private let blocks: any BlockStore
  private let loop: Loop
  private var isBusy = false

  init(of node: ClusterNode, loader: ExtentLoader, blocks: any BlockStore, on loop: Loop) {
    self.node = node
    self.loader = loader
    self.blocks = blocks
    self.loop = loop
  }

  func collectIfDue() {
    guard !isBusy else { return }
    let (batch, collected) = node.withLog { log in
      let archive = log.state.archive.shared
      let isDue = !archive.garbage.isEmpty && log.failure == nil && log.state.isFirstOfAliveNodes
      return (isDue ? Array(archive.garbage.prefix(Self.batchSize)) : [], archive.collected)
    }
    guard !batch.isEmpty else { return }
    isBusy = true
    remove(batch) { [self] didSucceed in
      isBusy = didSucceed
      guard didSucceed else { return }
      node.propose(.collected(collected + batch.count), from: loop) { [self] _ in
        isBusy = false
        collectIfDue()
      }
    }
  }

  private func remove(_ garbage: [Garbage], then completion: @escaping (Bool) -> Void) {
    guard !garbage.isEmpty else { return completion(true) }
    listParts(of: garbage) { [self] parts in
      guard let parts else { return completion(false) }
      remove(parts) { [self] didSucceed in
        guard didSucceed else { return completion(false) }
        blocks.remove(garbage.compactMap(\.ownBlocks)) { completion($0 == nil) }
      }
    }
  }

  /// Gives the garbage that the pages among these list, or `nil` if one cannot be read just now.
  private func listParts(of garbage: [Garbage], then completion: @escaping ([Garbage]?) -> Void) {
    var parts: [Garbage]? = []
    var awaited = 1
    func didFinishOne() {
      awaited -= 1
      if awaited == 0 { completion(parts) }
    }
    for case .extent(let extent, let after, let limit) in garbage where extent.level > 0 {
      awaited += 1
      loader.load(extent) { result in
        switch result {
        case .success(.page(let page)):
          parts? += page.filter { $0.end.offset > after && $0.start < limit }.map {
            .extent($0, endingAfter: after, upTo: limit)
          }
        case .success: break  // An earlier collection has removed it.
        case .failure: parts = nil
        }
        didFinishOne()
      }
    }
    didFinishOne()
  }
}

extension Garbage {
  /// `nil` for an extent of which a part is still retained.
  fileprivate var ownBlocks: Range<UInt64>? {
    switch self {
    case .blocks(let blocks): blocks
    case .extent(let extent, _, let limit): extent.end.offset <= limit ? extent.blocks : nil
    }
  }
}
