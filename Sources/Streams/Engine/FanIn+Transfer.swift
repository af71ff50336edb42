extension FanIn {
  /// Saves or restores it with all its inputs. `subscribe` makes again one that has an origin.
  package func transfer(_ archive: Archive, subscribe: (Item) -> Input? = { _ in nil }) {
    // Some of the inputs that it was made with may have finished since.
    let first = archive.isRestoring ? Array(lanes.keys) : []
    var ranks = lanes.keys.sorted()
    transferWithoutInputs(archive)
    archive.transfer(&ranks)
    for rank in Set(first).subtracting(ranks) { lanes[rank].map(remove) }
    for rank in ranks { transferInput(ranked: rank, archive) { $0.flatMap(subscribe) } }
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
    guard archive.exchange(lanes[rank] != nil) else { return }
    var (origin, held) = (lanes[rank]?.origin, lanes[rank]?.held)
    archive.require((0..<max(0, nextRank)).contains(rank) && held == nil)
    archive.transfer(&origin)
    archive.transfer(&held)
    if lanes[rank] == nil, let input = subscribe(origin) {
      insert(Lane(rank: rank, input: input, origin: origin))
    }
    guard let lane = lanes[rank] else { return archive.require(false) }
    archive.transfer(&lane.hasEmitted)
    archive.transfer(lane.input)
    if archive.isRestoring, let held { hold(held, in: lane) }
  }
}
