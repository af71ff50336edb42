import Core
import Signals
import Streams
import TestSupport

/// A loop on a virtual clock and an account of memory. It has no subjects.
final class BareEnvironment: Environment {
  let clock = VirtualClock()
  let loop: Loop
  let memory: MemoryAccount
  let isDurable: Bool
  let sequence: UInt64 = 0
  var limits = Limits()
  lazy var outbound: any Outbound = ScriptedOutbound(on: loop)

  init(memory: MemoryAccount = MemoryAccount(), isDurable: Bool = false) {
    self.memory = memory
    self.isDurable = isDurable
    loop = clock.makeLoop()
  }

  func advance(by interval: Interval) { clock.advance(by: interval, running: [loop]) }

  func refreshSequence() {}

  func random() -> Double { 0 }

  func read(_ query: LogQuery, wake: @escaping () -> Void) throws(StreamError) -> any SubjectReader
  {
    throw StreamError(code: "unavailable", message: "There are no subjects.")
  }

  func watchPresence(of subject: Name, knowing known: Set<UserID>, wake: () -> Void)
    -> any PresenceReader
  {
    preconditionFailure("There are no subjects.")
  }

  func publish(_ assignment: Assignment, then completion: @escaping (Assignment.Outcome) -> Void)
    -> Assignment.Ticket
  {
    Assignment.Ticket(outcome: .published)
  }

  func awaitCommit(afterPublishingTo subject: Name, suspend: () -> () -> Void) {}
  func settledDate(needing needed: Timestamp?) -> Timestamp { clock.date }

  func newestValue(of subject: Name, then completion: (Result<[UInt8]?, StreamError>) -> Void) {
    completion(.success(nil))
  }

  func countMissedValue() {}
  func log(_ message: String, isError: Bool) {}
}
