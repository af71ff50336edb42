extension FanIn {
  /// Saves or restores it with the inputs that it was made with, of which an edit may have added or
  /// removed some at the end.
  package func transfer(_ archive: Archive) {
    let inputCount = nextRank
    var ranks = branches.keys.sorted()
    transferWithoutInputs(archive)
    archive.transfer(&ranks)
    if archive.isRestoring { restoreInputs(otherThan: ranks, savedCount: nextRank, archive) }
    for rank in ranks {
      if rank < inputCount {
        transferInput(ranked: rank, archive) { _ in nil }
      } else {
        restoreRemovedInput(archive)
      }
    }
    nextRank = inputCount
  }

  /// Saves or restores it with inputs that were each made for a value. `subscribe` makes one again.
  package func transfer(_ archive: Archive, subscribe: (Item) -> Input) {
    var ranks = branches.keys.sorted()
    transferWithoutInputs(archive)
    archive.transfer(&ranks)
    for rank in ranks { transferInput(ranked: rank, archive) { $0.map(subscribe) } }
  }

  /// For a stage that transfers each input together with state of its own.
  package func transferWithoutInputs(_ archive: Archive) {
    archive.transfer(&nextRank)
    archive.transfer(&ending)
    archive.transfer(&endingRank)
    archive.transfer(&lastFinish)
  }

  /// Saves or restores one input and the value that it holds, or the fact that it is gone.
  package func transferInput(ranked rank: Int, _ archive: Archive, subscribe: (Item?) -> Input?) {
    guard archive.exchange(branches[rank] != nil) else { return }
    var origin = branches[rank]?.origin
    var held = branches[rank]?.held
    archive.require((0..<max(0, nextRank)).contains(rank) && held == nil)
    archive.transfer(&origin)
    archive.transfer(&held)
    if branches[rank] == nil, let input = subscribe(origin) {
      insert(Branch(rank: rank, input: input, origin: origin))
    }
    guard let branch = branches[rank] else { return archive.require(false) }
    archive.transfer(&branch.hasEmitted)
    archive.transfer(branch.input)
    if archive.isRestoring, let held { hold(held, in: branch) }
  }

  /// An input that was not saved had finished, unless an edit has added it or renewed its source.
  private func restoreInputs(otherThan saved: [Int], savedCount: Int, _ archive: Archive) {
    for rank in Set(branches.keys).subtracting(saved).sorted() {
      guard let branch = branches[rank] else { continue }
      if rank >= savedCount || archive.hasNewSource(branch.input) {
        archive.start(branch.input)
      } else {
        remove(branch)
      }
    }
  }

  /// Reads what `transferInput` saved. The value that was taken ahead still goes on.
  private func restoreRemovedInput(_ archive: Archive) {
    guard archive.exchange(false) else { return }
    var origin: Item?
    var held: Item?
    var input: Input?
    archive.transfer(&origin)
    archive.transfer(&held)
    _ = archive.exchange(false)
    archive.transfer(&input)
    if let held { archive.carry(held) }
  }
}
