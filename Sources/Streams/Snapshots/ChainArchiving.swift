import Core
import Signals

/// Inputs in a snapshot.
///
/// A chain is saved as a list of its stages, each under its site. So a stage's fields do not hold its
/// upstream, and an edit can add, remove and reorder the stages of a chain that is running.
extension Archive {
  /// What stands in a stage's fields for one of its inputs.
  private enum InputTag: UInt64 {
    case none, upstream, chain
  }

  package func transfer(_ input: Input) {
    guard version >= 2 else { return input.restoreVersion1(from: self) }
    var input: Input? = input
    transfer(&input)
    require(input != nil)
  }

  /// For an input that its stage may have let go of, or that an edit may have removed.
  package func transfer(_ input: inout Input?) {
    guard version >= 2 else { return restoreVersion1(&input) }
    let own: InputTag = input.map { $0.location.isEndOfChain ? .chain : .upstream } ?? .none
    switch InputTag(rawValue: exchange(own.rawValue)) {
    case .none?: input = nil
    case .upstream: upstream = input
    case .chain where !isRestoring: saveChain(endingAt: input)
    case .chain: restoreChain(endingAt: input, from: restoreRecords())
    case nil: require(false)
    }
  }

  /// For the one input of a stage that, in snapshots of version 1, had no fields of its own.
  package func transfer(_ input: Input, formerlyPartOf context: Context) {
    version >= 2 ? transfer(input) : input.restoreVersion1(from: self, sharingFieldsOf: context)
  }

  /// Whether an edit has given the input's chain a new source, so that it runs even if it had ended.
  package func hasNewSource(_ input: Input) -> Bool { pairing[input.location].hasNewSource }

  /// Starts an input of a restored stage of which nothing was saved.
  package func start(_ input: Input) {
    if input.location.isEndOfChain {
      _ = input.startAfresh(isInserted: false)
    } else {
      upstream = input
    }
  }

  /// Leaves a value on the edge after the stage that is being restored.
  package func carry(_ item: Item) { rerouted.append(item) }

  private func restoreVersion1(_ input: inout Input?) {
    guard exchange(true) else {
      input = nil
      return
    }
    require(input != nil)
    input?.restoreVersion1(from: self)
  }

  private func saveChain(endingAt end: Input?) {
    let outerUpstream = upstream.take()
    saveDelimited {
      var next = end
      while let input = next {
        input.save(to: self)
        next = upstream.take()
      }
    }
    upstream = outerUpstream
  }

  private func restoreChain(endingAt end: Input?, from records: [Int: StageRecord]) {
    let outerUpstream = upstream.take()
    let outerRerouted = rerouted
    var chain = SavedChain(records)
    var next = end
    var released: Item?
    while let input = next, !isDamaged {
      let migration = pairing[input.location]
      if !migration.isEmptyInsertion, let item = released.take() { input.carry([item]) }
      rerouted = []
      chain.restore(input, by: migration, from: self)
      input.carry(rerouted)
      next = upstream.take() ?? input.context.run.upstreamOfInsertion.take()
      if let item = released, next == nil { input.carry([item]) }
      if released == nil, let next, pairing[next.location].isEmptyInsertion {
        released = input.releaseInputOfStage()
      }
    }
    upstream = outerUpstream
    rerouted = outerRerouted
  }
}

/// The saved stages of one chain, as its stages are restored from the last to the source.
private struct SavedChain {
  private let records: [Int: StageRecord]
  /// The running stages that no stage has gone on from yet.
  private var unclaimed: Set<Int>
  /// How the part of the chain that has no records ended, or `nil` if it has yet to start.
  private let ending: End?

  init(_ records: [Int: StageRecord]) {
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
      !hasStateUpstream(in: archive)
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
  private func hasStateUpstream(in archive: Archive) -> Bool {
    !unclaimed.isDisjoint(with: archive.pairing.predecessors)
  }

  private func values(of rerouted: StagePairing.Migration.ReroutedValues) -> [Item] {
    switch rerouted {
    case .inputs(let stageID): records[stageID]?.inTransit.inputs ?? []
    case .outputs(let stageID): records[stageID].map { $0.carried + $0.inTransit.outputs } ?? []
    }
  }
}
