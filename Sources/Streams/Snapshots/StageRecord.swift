/// What a snapshot holds of one stage. Everything but `fields` can be read without knowing the kind
/// of stage, so the values in transit survive an edit that removes it.
struct StageRecord {
  enum State {
    /// Its subscription failed, and is to be tried again.
    case unstarted
    case running
    case ended(End)
  }

  var state = State.unstarted
  /// Values that an earlier edit left on the edge after it, and that it has yet to emit.
  var carried = SegmentedQueue<Item>()
  var inTransit = ValuesInTransit()
  var recordedResults: [Payload] = []
  /// What the stage transfers itself.
  var fields: ArraySlice<UInt8> = []

  /// All the values that it has ready to emit, oldest first.
  var outputs: [Item] { carried + inTransit.outputs + inTransit.queuedOutputs }

  var isRunning: Bool { if case .running = state { true } else { false } }

  /// Saves a stage's id and the fields that `saveFields` writes. `transferTrailer` must follow.
  ///
  /// The fields come first because the trailer has copies of the stage's queues, and only the
  /// originals can keep track of what has been stored.
  static func saveFields(stageID: Int, to archive: Archive, _ saveFields: () -> Void) {
    var stageID = stageID
    archive.transfer(&stageID)
    archive.saveDelimited(saveFields)
  }

  /// Reads the records of one chain, by stage id.
  static func restoreChain(from archive: Archive) -> [Int: StageRecord] {
    var records: [Int: StageRecord] = [:]
    archive.restore(from: archive.restoreDelimited()) {
      while !archive.isAtEnd {
        var stageID = 0
        var record = StageRecord()
        archive.transfer(&stageID)
        record.fields = archive.restoreDelimited()
        record.transferTrailer(archive)
        records[stageID] = record
      }
    }
    return records
  }

  /// Transfers all but `fields`. Most stages are running and have no values, which takes one byte.
  mutating func transferTrailer(_ archive: Archive) {
    let hasValues = !carried.isEmpty || !inTransit.isEmpty
    if archive.exchange(isRunning && !hasValues && recordedResults.isEmpty) {
      state = .running
      return
    }
    var ending: End? = if case .ended(let ending) = state { ending } else { nil }
    archive.transfer(&ending)
    let isRunning = archive.exchange(isRunning)
    state = ending.map(State.ended) ?? (isRunning ? .running : .unstarted)
    archive.transfer(&carried)
    archive.transfer(&inTransit.inputs)
    archive.transfer(&inTransit.outputs)
    archive.transfer(&inTransit.queuedOutputs)
    archive.transfer(&recordedResults)
  }
}
