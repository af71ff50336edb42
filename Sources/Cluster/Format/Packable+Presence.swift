package import Core
package import Journal
package import Users

extension UserID: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self = try Unpacker.require(UserID(unpacker.take(String.self)))
  }

  package func pack(into packer: inout Packer) { packer.put(blob: utf8) }
}

extension PresenceChange: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self =
      switch try unpacker.number() {
      case 0: try .join(unpacker.take(), unpacker.take())
      case 1: try .leave(unpacker.take(), unpacker.take())
      case 2:
        try .anonymous(
          unpacker.take(), count: Int(Unpacker.require(UInt32(exactly: unpacker.number()))))
      default: throw Unpacker.Damage()
      }
  }

  package func pack(into packer: inout Packer) {
    switch self {
    case .join(let subject, let user): packer.put(0, subject, user)
    case .leave(let subject, let user): packer.put(1, subject, user)
    case .anonymous(let subject, let count): packer.put(2, subject, count)
    }
  }
}

extension PresenceMessage: Packable {
  package init(from unpacker: inout Unpacker) throws {
    guard try unpacker.take(Bool.self) else {
      self = try .request(server: unpacker.take())
      return
    }
    self = try .report(
      PresenceReport(
        server: unpacker.take(), number: unpacker.take(), changes: unpacker.take(),
        beginsState: unpacker.take(), endsState: unpacker.take()))
  }

  package func pack(into packer: inout Packer) {
    switch self {
    case .request(let server): packer.put(false, server)
    case .report(let report):
      packer.put(
        true, report.server, report.number, report.changes, report.beginsState, report.endsState)
    }
  }
}
