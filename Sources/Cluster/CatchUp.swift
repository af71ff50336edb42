import Core
import Journal
import Log
import Subjects

/// Waits until this node has applied all that any node had been told was stored, and all that it has
/// proposed itself. It belongs to the journal's loop.
///
/// It asks the journal where it ends, which writes nothing. Those who come while one such question
/// is open share the next.
final class CatchUp {
  private final class Waiter {
    let ownCommand: UInt64
    let deadline: Instant
    let completion: (StoreError?) -> Void
    /// The entry at which the journal ended at some time after it began to wait.
    var end: UInt64?

    init(ownCommand: UInt64, deadline: Instant, completion: @escaping (StoreError?) -> Void) {
      self.ownCommand = ownCommand
      self.deadline = deadline
      self.completion = completion
    }
  }

  private let node: ClusterNode
  private let journal: any Journal
  private let loop: Loop
  /// Oldest first.
  private var waiters = Deque<Waiter>()
  private var isAsking = false

  init(of node: ClusterNode, following journal: any Journal, on loop: Loop) {
    self.node = node
    self.journal = journal
    self.loop = loop
  }

  /// Whether someone has waited for longer than a proposal would.
  var isOverdue: Bool { waiters.first.map { $0.deadline <= loop.now } == true }

  func wait(then completion: @escaping (StoreError?) -> Void) {
    let ownCommand = node.withLog(\.proposals.lastNumber)
    waiters.append(
      Waiter(
        ownCommand: ownCommand, deadline: loop.now + ProposalQueue.timeout, completion: completion))
    askForEnd()
  }

  /// It is also called periodically, to make up for a question that has failed.
  func askForEnd() {
    guard !isAsking, let last = waiters.last, last.end == nil else { return }
    isAsking = true
    let asking = waiters.filter { $0.end == nil }
    journal.findEnd { [self] result in
      isAsking = false
      guard case .success(let end) = result else { return }
      for waiter in asking { waiter.end = end }
      advance()
      askForEnd()
    }
  }

  /// Completes those whose wait is over, or all of them if the journal is out of reach.
  func advance() {
    guard !waiters.isEmpty else { return }
    let (failure, firstUnapplied) = node.withLog { ($0.failure, $0.proposals.firstNumber ?? .max) }
    while let first = waiters.first,
      failure != nil
        || (first.end ?? .max <= journal.mark.number && first.ownCommand < firstUnapplied)
    {
      waiters.popFirst()
      first.completion(failure)
    }
  }
}
