import Core
import Signals

/// Saves and restores the chains of a run, for one `Archive`.
///
/// A chain is saved as a flat list of `StageRecord`s, each under its stage's id. A stage's fields
/// hold only a tag for its upstream rather than the upstream's state, so an edit can add, remove
/// and reorder the stages of a running chain.
final class ChainArchiver {
  /// What a stage's fields hold for one of its inputs: nothing, a mark for its upstream, whose
  /// record follows its own, or a whole nested chain.
  private enum InputTag: UInt64 {
    case none, upstream, chain
  }

  let pairing: StagePairing
  /// The upstream of the stage that is being transferred. It is transferred next.
  private var upstream: Input?
  /// The values that the stage being restored is to emit ahead of its own.
  private var carried: [Item] = []

  init(pairing: StagePairing) { self.pairing = pairing }

  func transfer(_ input: inout Input?, _ archive: Archive) {
    let own: InputTag = input.map { $0.location.isEndOfChain ? .chain : .upstream } ?? .none
    switch InputTag(rawValue: archive.exchange(own.rawValue)) {
    case .none?: input = nil
    case .upstream: upstream = input
    case .chain where !archive.isRestoring: saveChain(endingAt: input, to: archive)
    case .chain: restoreChain(endingAt: input, from: archive)
    case nil: archive.require(false)
    }
  }

  /// Starts an input that is not in the snapshot.
  func start(_ input: Input) {
    if input.location.isEndOfChain {
      _ = input.startAfresh(isInserted: false, byEdit: true)
    } else {
      upstream = input
    }
  }

  func carry(_ item: Item) { carried.append(item) }

  private func saveChain(endingAt end: Input?, to archive: Archive) {
    let outerUpstream = upstream.take()
    archive.saveDelimited {
      var next = end
      while let input = next {
        input.save(to: archive)
        next = upstream.take()
      }
    }
    upstream = outerUpstream
  }

  private func restoreChain(endingAt end: Input?, from archive: Archive) {
    let records = StageRecord.restoreChain(from: archive)
    let outerUpstream = upstream.take()
    let outerCarried = carried
    var chain = SavedChain(records, pairing: pairing)
    var next = end
    // When an edit inserts stages, the value that the stage after them had taken but not handled is
    // moved upstream of them, so that it goes through them.
    var released: Item?
    while let input = next, !archive.isDamaged {
      let migration = pairing[input.location]
      if !migration.isEmptyInsertion, let item = released.take() { input.carry([item]) }
      carried = []
      chain.restore(input, by: migration, from: archive)
      input.carry(carried)
      next = upstream.take() ?? input.context.run.upstreamOfInsertion.take()
      if let item = released, next == nil { input.carry([item]) }
      if released == nil, let next, pairing[next.location].isEmptyInsertion {
        released = input.releaseInputOfStage()
      }
    }
    upstream = outerUpstream
    carried = outerCarried
  }
}

/// The saved stages of one chain, as its stages are restored from the last to the source.
private struct SavedChain {
  private let records: [Int: StageRecord]
  private let predecessors: Set<Int>
  /// The saved stages that were running, and that no restored stage has taken over yet.
  private var unclaimed: Set<Int>
  /// How the stages that have no record ended, or `nil` if they have yet to start.
  private let ending: End?

  init(_ records: [Int: StageRecord], pairing: StagePairing) {
    predecessors = pairing.predecessors
    self.records = records
    unclaimed = Set(records.filter(\.value.isRunning).keys)
    // A stage that has ended, or has released its upstream, saves nothing of the stages before it.
    var ending: End? = End(at: .blank)
    for record in records.values {
      switch record.state {
      case .running: break
      case .unstarted: ending = nil
      case .ended(let end): ending = end
      }
    }
    self.ending = ending
  }

  /// Restores one stage in one of three ways: with its saved state, as ended, or as new.
  mutating func restore(_ input: Input, by migration: StagePairing.Migration, from archive: Archive)
  {
    let record = migration.predecessor.flatMap { records[$0] }
    input.carry(migration.rerouted.flatMap(values) + (record.map { Array($0.carried) } ?? []))
    if let stageID = migration.predecessor { unclaimed.remove(stageID) }
    let error: StreamError?
    if let record, record.isRunning, migration.takesState {
      error = input.restore(record, replayingResults: migration.keepsArguments, from: archive)
    } else if let ending, migration.predecessor != nil, record?.isRunning != true,
      !migration.hasNewSource,
      !hasStateUpstream
    {
      return input.restoreAsEnded(ending)
    } else {
      let isMidStream = !unclaimed.isEmpty || (ending != nil && !migration.hasNewSource)
      let isNew =
        migration.predecessor == nil || migration.hasNewSource || record?.isRunning == true
      error = input.startAfresh(isInserted: isMidStream, byEdit: isNew)
    }
    // A stage that cannot be subscribed to makes no upstream, so any state saved at or before it
    // would be lost. Refuse the snapshot, unless the failure would have discarded that state
    // anyway.
    guard let error, record?.isRunning == true || !unclaimed.isEmpty,
      !input.context.run.isDurable
        || input.context.disposition(of: error, causedByValue: false) == .stallsRun
    else { return }
    archive.refuse(because: error)
  }

  /// An edit that reorders a chain can put a running stage upstream of one that has ended.
  private var hasStateUpstream: Bool {
    !unclaimed.isDisjoint(with: predecessors)
  }

  private func values(of rerouted: StagePairing.Migration.ReroutedValues) -> [Item] {
    switch rerouted {
    case .inputs(let stageID): records[stageID]?.inTransit.inputs ?? []
    case .outputs(let stageID): records[stageID]?.outputs ?? []
    }
  }
}
