import Broker
import Core
package import Journal
import Log
import Signals
import Streams
import Subjects

extension JournalCommand: Packable {
  init(from unpacker: inout Unpacker) throws {
    self =
      switch try unpacker.number() {
      case 0: .heartbeat
      case 1: .leave
      case 2: try .change(unpacker.take())
      case 3: try .reading(unpacker.take(), incarnation: unpacker.take(), unpacker.take())
      case 4: try .expire(unpacker.take(), linger: unpacker.take())
      case 5: try .define(DefinitionChange(from: &unpacker, hasCondition: false))
      case 6: try .connect(unpacker.take(), unpacker.take())
      case 7: try .claim(unpacker.take())
      case 8: try .adminToken(unpacker.take())
      case 9: try Self.skippingFormat1Snapshot(in: &unpacker)
      case 10:
        try .fragment(Array(unpacker.blob()), isFirst: unpacker.take(), isLast: unpacker.take())
      case 11: try .define(DefinitionChange(from: &unpacker, hasCondition: true))
      case 12: try .editState(unpacker.take())
      case 13: try .change(unpacker.take(), room: unpacker.take(RoomBound.self))
      case 14: try .beginEpoch(unpacker.take())
      case 15: try .floor(unpacker.take(), incarnation: unpacker.take(), offset: unpacker.take())
      case 16:
        try .failReaders(unpacker.take(), incarnation: unpacker.take(), before: unpacker.take())
      case 17: try .hold(unpacker.take(), unpacker.take(), unpacker.take())
      case 18: try .holdPatterns(unpacker.take(), unpacker.take())
      case 19: try .wait(unpacker.take(), at: unpacker.take())
      case 20: try .stall(unpacker.take(), unpacker.take())
      case 21: try .stop(unpacker.take(), for: unpacker.take())
      case 22: try .stopped(unpacker.take())
      case 23: try .resume(unpacker.take())
      case 24: try .beginCompaction(lastSnapshot: unpacker.take())
      case 25: try .archive(unpacker.take())
      case 26: try .endCompaction(unpacker.take())
      case 27: try .collected(unpacker.take())
      case 28: try .capacity(unpacker.take())
      default: throw Unpacker.Damage()
      }
  }

  func pack(into packer: inout Packer) {
    switch self {
    case .heartbeat: packer.put(0)
    case .leave: packer.put(1)
    case .change(let change, nil): packer.put(2, change)
    case .reading(let name, let incarnation, let isReading):
      packer.put(3, name, incarnation, isReading)
    case .expire(let name, let linger): packer.put(4, name, linger)
    case .connect(let name, let isConnected): packer.put(6, name, isConnected)
    case .claim(let names): packer.put(7, names)
    case .adminToken(let token): packer.put(8, token)

    case .fragment(let bytes, let isFirst, let isLast): packer.put(10, Blob(bytes), isFirst, isLast)
    case .define(let change):
      packer.put(11, change.subjects, change.pipelines, change.baseVersion, change.condition)
    case .editState(let edits): packer.put(12, edits)
    case .change(let change, let room?): packer.put(13, change, room)
    case .beginEpoch(let epoch): packer.put(14, epoch)
    case .floor(let name, let incarnation, let offset): packer.put(15, name, incarnation, offset)
    case .failReaders(let name, let incarnation, let offset):
      packer.put(16, name, incarnation, offset)
    case .hold(let fence, let name, let hold): packer.put(17, fence, name, hold)
    case .holdPatterns(let fence, let patterns): packer.put(18, fence, patterns)
    case .wait(let fence, let name): packer.put(19, fence, name)
    case .stall(let fence, let error): packer.put(20, fence, error)
    case .stop(let names, let purpose): packer.put(21, names, purpose)
    case .stopped(let fence): packer.put(22, fence)
    case .resume(let names): packer.put(23, names)
    case .beginCompaction(let lastSnapshot): packer.put(24, lastSnapshot)
    case .archive(let update): packer.put(25, update)
    case .endCompaction(let outcome): packer.put(26, outcome)
    case .collected(let count): packer.put(27, count)
    case .capacity(let size): packer.put(28, size)
    }
  }

  /// In journal format 1 this command had its node write a snapshot. That node is gone.
  private static func skippingFormat1Snapshot(in unpacker: inout Unpacker) throws -> Self {
    _ = try unpacker.number()
    return .heartbeat
  }
}

extension RoomBound: Packable {
  init(from unpacker: inout Unpacker) throws {
    try self.init(incarnation: unpacker.take(), offset: unpacker.take(), bytes: unpacker.take())
  }

  func pack(into packer: inout Packer) { packer.put(incarnation, offset, bytes) }
}

extension Change: Packable {
  /// Journal format 1 has only the first of these flags.
  private static let divisibleFlag = 1
  private static let durableWriteFlag = 2
  private static let unsignedFlag = 4

  package init(from unpacker: inout Unpacker) throws {
    try self.init(to: unpacker.take(), values: unpacker.take())
    let flags = try unpacker.take(Int.self)
    isDivisible = flags & Self.divisibleFlag != 0
    isUnsigned = flags & Self.unsignedFlag != 0
    extras = try Extras(from: &unpacker, ofChangeTo: subject)
    guard extras.provenances.isEmpty || extras.provenances.count == values.count else {
      throw Unpacker.Damage()
    }
    if flags & Self.durableWriteFlag != 0 {
      durableWrite = try DurableWrite(by: unpacker.take(), with: unpacker.take())
    }
  }

  package func pack(into packer: inout Packer) {
    let flags =
      (isDivisible ? Self.divisibleFlag : 0) | (durableWrite == nil ? 0 : Self.durableWriteFlag)
      | (isUnsigned ? Self.unsignedFlag : 0)
    packer.put(subject, values, flags)
    extras.pack(into: &packer)
    if let durableWrite { packer.put(durableWrite.author, durableWrite.companions) }
  }
}

extension Extras {
  fileprivate init(from unpacker: inout Unpacker, ofChangeTo subject: Name) throws {
    self.init()
    // 0 stands for no extras.
    let format = try unpacker.number()
    switch format {
    case 0: return
    case 1: provenances = try unpacker.blob().map { Provenance(hops: Int($0)) }
    case 2:
      provenances = try unpacker.take([UInt64].self).map(Provenance.init(bits:))
      condition = try unpacker.take()
    default: throw Unpacker.Damage()
    }
    signals = try unpacker.take()
    ending = try unpacker.take()
    key = try unpacker.take()
    fence = try unpacker.take()
    state = try format == 1 ? unpacker.takeFormat1Checkpoint(of: subject) : unpacker.take()
  }

  fileprivate func pack(into packer: inout Packer) {
    guard !isEmpty else { return packer.put(0) }
    packer.put(2, provenances.map(\.bits), condition, signals, ending, key, fence, state)
  }
}

extension Unpacker {
  /// Reads the optional checkpoint that journal format 1 has where format 2 has keyed state.
  mutating func takeFormat1Checkpoint(of log: Name) throws -> [StateEdit] {
    guard try take(Bool.self) else { return [] }
    var checkpoint = try Checkpoint(pipeline: take(), fingerprint: take(), positions: Array(blob()))
    let root = try take(Blob?.self)?.bytes ?? []
    let parts = try take([Int: [Int: Blob?]].self).mapValues { $0.mapValues { $0?.bytes } }
    checkpoint.isPartial = try take()
    let dropped = try take([Int].self)
    if !root.isEmpty {
      checkpoint.state = Snapshot(bytes: root, parts: parts, droppedPartSets: dropped)
    }
    return checkpoint.edits(for: log)
  }
}

extension DurableWrite.Companion: Packable {
  package init(from unpacker: inout Unpacker) throws {
    try self.init(unpacker.take(), settingsIfNew: unpacker.take())
  }

  package func pack(into packer: inout Packer) { packer.put(change, settingsIfNew) }
}

extension DefinitionChange {
  /// Journal format 1 has no condition.
  fileprivate init(from unpacker: inout Unpacker, hasCondition: Bool) throws {
    try self.init(
      subjects: unpacker.take(), pipelines: unpacker.take(), baseVersion: unpacker.take(),
      condition: hasCondition ? unpacker.take() : nil)
  }
}

extension DefinitionChange.SubjectDefinition: Packable {
  init(from unpacker: inout Unpacker) throws {
    try self.init(pattern: unpacker.take(), settings: unpacker.take())
  }

  func pack(into packer: inout Packer) { packer.put(pattern, settings) }
}

extension DefinitionChange.PipelineRevision: Packable {
  /// Journal format 1 has only the first of these flags.
  private static let manualFlag = 1
  private static let editsRunFlag = 2
  private static let termFlag = 4

  init(from unpacker: inout Unpacker) throws {
    try self.init(
      name: unpacker.take(), definition: unpacker.take(Blob?.self)?.bytes,
      restarts: unpacker.take(), log: unpacker.take())
    let flags = try unpacker.take(Int.self)
    isManual = flags & Self.manualFlag != 0
    editsRun = flags & Self.editsRunFlag != 0
    if flags & Self.termFlag != 0 { term = try unpacker.number() }
  }

  func pack(into packer: inout Packer) {
    let flags =
      (isManual ? Self.manualFlag : 0) | (editsRun ? Self.editsRunFlag : 0)
      | (term == nil ? 0 : Self.termFlag)
    packer.put(name, definition.map(Blob.init), restarts, log, flags)
    if let term { packer.put(term) }
  }
}
