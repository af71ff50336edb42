import Core
import Journal
import Log
import Signals
import Subjects

extension Lease: Packable {
  init(from unpacker: inout Unpacker) throws {
    try self.init(format1From: &unpacker)
    hasCommitted = try unpacker.take()
    stop = try unpacker.take()
    stall = try unpacker.take()
  }

  init(format1From unpacker: inout Unpacker) throws {
    try self.init(
      log: unpacker.take(), isManual: unpacker.take(), isConnected: unpacker.take(),
      holder: unpacker.take(), term: unpacker.take())
  }

  func pack(into packer: inout Packer) {
    packer.put(log, isManual, isConnected, holder, term, hasCommitted, stop, stall)
  }
}

extension Lease.Stop: Packable {
  init(from unpacker: inout Unpacker) throws {
    try self.init(requester: unpacker.take(), purpose: unpacker.take(), isDone: unpacker.take())
  }

  func pack(into packer: inout Packer) { packer.put(requester, purpose, isDone) }
}

extension Lease.Stop.Purpose: Packable {
  init(from unpacker: inout Unpacker) throws {
    self = try Unpacker.require(Self(rawValue: unpacker.take()))
  }
  func pack(into packer: inout Packer) { packer.put(rawValue) }
}

extension ReplicatedPipelines.Shared: Packable {
  init(from unpacker: inout Unpacker) throws {
    try self.init(
      definitions: unpacker.take(), version: unpacker.take(), leases: unpacker.take(),
      lastTerm: unpacker.take(), keyedState: unpacker.take())
  }

  func pack(into packer: inout Packer) {
    packer.put(definitions, version, leases, lastTerm, keyedState)
  }
}

extension SharedHold: Packable {
  init(from unpacker: inout Unpacker) throws {
    incarnation = try unpacker.take()
    summary = try HoldSummary(
      offset: unpacker.take(), conflates: unpacker.take(), isOfPattern: unpacker.take())
  }

  func pack(into packer: inout Packer) {
    packer.put(incarnation, summary.offset, summary.conflates, summary.isOfPattern)
  }
}

extension ReplicatedHolds.Shared: Packable {
  init(from unpacker: inout Unpacker) throws {
    try self.init(holds: unpacker.take(), patterns: unpacker.take(), waits: unpacker.take())
  }

  func pack(into packer: inout Packer) { packer.put(holds, patterns, waits) }
}
