import Core
package import Log

extension Motion: Packable {
  init(from unpacker: inout Unpacker) throws {
    self =
      switch try unpacker.number() {
      case 0: .beat
      case 1: .leave
      case 2: try .change(unpacker.take())
      case 3: try .reading(unpacker.take(), incarnation: unpacker.take(), unpacker.take())
      case 4: try .expire(unpacker.take(), linger: unpacker.take())
      case 5: try .amend(unpacker.take())
      case 6: try .connect(unpacker.take(), unpacker.take())
      case 7: try .claim(unpacker.take())
      case 8: try .adminToken(unpacker.take())
      case 9: try .snapshot(after: unpacker.take())
      case 10:
        try .fragment(Array(unpacker.blob()), isFirst: unpacker.take(), isLast: unpacker.take())
      case 11: try .amend(Amendment(conditionalFrom: &unpacker))
      default: throw Unpacker.Damage()
      }
  }

  func pack(into packer: inout Packer) {
    switch self {
    case .beat: packer.put(0)
    case .leave: packer.put(1)
    case .change(let change): packer.put(2, change)
    case .reading(let name, let incarnation, let isReading):
      packer.put(3, name, incarnation, isReading)
    case .expire(let name, let linger): packer.put(4, name, linger)
    case .amend(let amendment) where amendment.condition == nil: packer.put(5, amendment)
    case .amend(let amendment): packer.put(11, amendment, amendment.condition)
    case .connect(let name, let isConnected): packer.put(6, name, isConnected)
    case .claim(let names): packer.put(7, names)
    case .adminToken(let token): packer.put(8, token)
    case .snapshot(let growth): packer.put(9, growth)
    case .fragment(let bytes, let isFirst, let isLast): packer.put(10, Blob(bytes), isFirst, isLast)
    }
  }
}

extension Change: Packable {
  /// In journal format 1 the flags are only the first.
  private static let (divisibleFlag, runFlag) = (1, 2)

  package init(from unpacker: inout Unpacker) throws {
    try self.init(to: unpacker.take(), values: unpacker.take())
    let flags = try unpacker.take(Int.self)
    isDivisible = flags & Self.divisibleFlag != 0
    extras = try unpacker.take()
    guard extras.provenances.isEmpty || extras.provenances.count == values.count else {
      throw Unpacker.Damage()
    }
    if flags & Self.runFlag != 0 { run = try RunWrite(of: unpacker.take(), with: unpacker.take()) }
  }

  package func pack(into packer: inout Packer) {
    let flags = (isDivisible ? Self.divisibleFlag : 0) | (run == nil ? 0 : Self.runFlag)
    packer.put(subject, values, flags, extras)
    if let run { packer.put(run.pipeline, run.companions) }
  }
}

extension RunWrite.Companion: Packable {
  package init(from unpacker: inout Unpacker) throws {
    try self.init(unpacker.take(), settingsIfNew: unpacker.take())
  }

  package func pack(into packer: inout Packer) { packer.put(change, settingsIfNew) }
}

extension Amendment: Packable {
  package init(from unpacker: inout Unpacker) throws {
    (subjects, pipelines, basis) = (try unpacker.take(), try unpacker.take(), try unpacker.take())
  }

  fileprivate init(conditionalFrom unpacker: inout Unpacker) throws {
    try self.init(from: &unpacker)
    condition = try unpacker.take()
  }

  package func pack(into packer: inout Packer) { packer.put(subjects, pipelines, basis) }
}

extension Amendment.SubjectDefinition: Packable {
  package init(from unpacker: inout Unpacker) throws {
    try self.init(unpacker.take(), as: unpacker.take())
  }
  package func pack(into packer: inout Packer) { packer.put(pattern, settings) }
}

extension Amendment.Revision: Packable {
  package init(from unpacker: inout Unpacker) throws {
    try self.init(of: unpacker.take(), to: unpacker.take(Blob?.self)?.bytes)
    (restarts, log, isManual) = (try unpacker.take(), try unpacker.take(), try unpacker.take())
  }

  package func pack(into packer: inout Packer) {
    packer.put(name, definition.map(Blob.init), restarts, log, isManual)
  }
}
