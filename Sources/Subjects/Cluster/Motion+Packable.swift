import Core
package import Log

extension Motion: Packable {
  init(from unpacker: inout Unpacker) throws {
    self =
      switch try unpacker.number() {
      case 0: .beat
      case 1: .leave
      case 2: try .change(unpacker.take())
      case 3: try .reading(unpacker.take(), life: unpacker.take(), unpacker.take())
      case 4: try .expire(unpacker.take(), linger: unpacker.take())
      case 5: try .amend(unpacker.take())
      case 6: try .connect(unpacker.take(), unpacker.take())
      case 7: try .claim(unpacker.take())
      case 8: try .adminToken(unpacker.take())
      case 9: try .snapshot(after: unpacker.take())
      case 10:
        try .fragment(Array(unpacker.blob()), isFirst: unpacker.take(), isLast: unpacker.take())
      default: throw Unpacker.Damage()
      }
  }

  func pack(into packer: inout Packer) {
    switch self {
    case .beat: packer.put(0)
    case .leave: packer.put(1)
    case .change(let change): packer.put(2, change)
    case .reading(let name, let life, let isReading): packer.put(3, name, life, isReading)
    case .expire(let name, let linger): packer.put(4, name, linger)
    case .amend(let amendment): packer.put(5, amendment)
    case .connect(let name, let isConnected): packer.put(6, name, isConnected)
    case .claim(let names): packer.put(7, names)
    case .adminToken(let token): packer.put(8, token)
    case .snapshot(let growth): packer.put(9, growth)
    case .fragment(let bytes, let isFirst, let isLast): packer.put(10, Blob(bytes), isFirst, isLast)
    }
  }
}

extension Change: Packable {
  package init(from unpacker: inout Unpacker) throws {
    try self.init(to: unpacker.take(), values: unpacker.take())
    (isDivisible, extras) = (try unpacker.take(), try unpacker.take())
    guard extras.hops.isEmpty || extras.hops.count == values.count else { throw Unpacker.Damage() }
  }

  package func pack(into packer: inout Packer) { packer.put(subject, values, isDivisible, extras) }
}

extension Amendment: Packable {
  package init(from unpacker: inout Unpacker) throws {
    (subjects, pipelines, basis) = (try unpacker.take(), try unpacker.take(), try unpacker.take())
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
