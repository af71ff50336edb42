import Core
import Signals

/// Inputs in a snapshot.
///
/// A chain is saved as a list of its stages, each under its site. So a stage's fields do not hold its
/// upstream, and an edit can add, remove and reorder the stages of a chain that is running.
final class ChainArchiver {
  /// What stands in a stage's fields for one of its inputs.
  private enum InputTag: UInt64 {
    case none, upstream, chain
  }

  let pairing: StagePairing
  /// The upstream of the stage that is being transferred. It is transferred next.
  private var upstream: Input?
  /// The values that the stage being restored is to emit ahead of its own.
  private var carried: [Item] = []

  init(pairing: StagePairing) { self.pairing = pairing }

  /// For an input that its stage may have let go of, or that an edit may have removed.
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

  /// Starts an input of a restored stage of which nothing was saved.
  func start(_ input: Input) {
    if input.location.isEndOfChain {
      _ = input.startAfresh(isInserted: false)
    } else {
      upstream = input
    }
  }

  /// Leaves a value on the edge after the stage that is being restored.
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
  /// The running stages that no stage has gone on from yet.
  private var unclaimed: Set<Int>
  /// How the part of the chain that has no records ended, or `nil` if it has yet to start.
  private let ending: End?

  init(_ records: [Int: StageRecord], pairing: StagePairing) {
    predecessors = pairing.predecessors
    self.records = records
    unclaimed = Set(records.filter(\.value.isRunning).keys)
    // The stages upstream of one that has ended, or that has let go of them, are not saved.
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

  mutating func restore(_ input: Input, by migration: StagePairing.Migration, from archive: Archive)
  {
    let record = migration.predecessor.flatMap { records[$0] }
    input.carry(migration.rerouted.flatMap(values) + (record?.carried ?? []))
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
      error = input.startAfresh(isInserted: isMidStream)
    }
    // A stage that cannot be subscribed to has no upstream, so the state there would be lost.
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
    case .outputs(let stageID): records[stageID].map { $0.carried + $0.inTransit.outputs } ?? []
    }
  }
}
