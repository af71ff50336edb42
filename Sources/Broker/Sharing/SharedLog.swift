import Core
package import Operators
import Subjects

/// The log of a shared pipeline for one set of arguments, and the run that writes it.
struct SharedLog {
  /// A private subject.
  let subject: Name
  /// `nil` in a cluster, unless this node holds the lease.
  var run: LoopBound<SharedRun>?
  var isConnected: Bool
  var hasFinished = false
  /// The term of its lease, if it has one.
  var term: UInt64?
  var readers = 0
  /// When the last reader left, from which an `auto` run lingers.
  var unreadSince: Instant?
}

extension SharedLog {
  init(of run: SharedRun, on loop: Loop, isConnected: Bool) {
    self.init(subject: run.subject, run: LoopBound(run, on: loop), isConnected: isConnected)
  }
}

/// What a standing pipeline's log and run go on from, if they are not new.
enum RunHistory {
  case store(SavedRun)
  case lease(RunLease)
}

extension StoredPipeline.State {
  mutating func retireLogs() {
    for log in logs.values { log.run?.send { $0.retire() } }
    logs = [:]
  }
}

extension Pipeline {
  /// Whether it has one log, which stands for as long as it is defined.
  package var isStanding: Bool { sharing.map { $0.connect != .auto } ?? false }

  package var isAlways: Bool { sharing?.connect == .always }

  /// Where the sources of its `always` run begin when that takes the place of another.
  var beginningAfterEdit: SharedRun.Beginning {
    sharing?.onChange == .rebuild ? .from(.last(.max)) : .formerPositions
  }
}

extension SubjectSettings {
  package init(_ sharing: Sharing, isDurable: Bool) {
    self.init()
    kind = .replay(count: sharing.replay)
    retention = sharing.log.retention
    whenFull = sharing.log.whenFull
    self.isDurable = isDurable
  }
}
