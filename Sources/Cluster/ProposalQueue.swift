import Core
import Journal
import Log
import Subjects

/// This node's commands that have yet to come back from the journal, oldest first.
///
/// An entry is always the beginning of this queue, and a command counts only if its number is the
/// node's highest yet. So an entry may be sent any number of times, and arrive in any order.
final class ProposalQueue {
  /// Is told what came of a command, under the hub's lock.
  typealias Reply = (Result<CommandResult, Refusal>) -> Void

  private struct Item {
    let number: UInt64
    let command: [UInt8]
    /// When it is given up. What a run writes never is, since the run could not write it twice.
    let deadline: Instant?
    let reply: Reply?
  }

  /// How long a client waits for the journal.
  static let timeout = Interval.seconds(5)
  /// Room for the node's id, a command's number and a fragment's framing.
  private static let overhead = 48

  /// This node's id, which is new at each start.
  let node: UInt64
  /// Why the journal is out of reach, for as long as it is.
  private(set) var failure: StoreError? = .notCaughtUp
  var entryLimit = 1 << 20
  /// The inbox of the loop that sends the entries.
  var sender: Inbox?
  private var items = Deque<Item>()
  private(set) var lastNumber: UInt64 = 0
  private let clock: any Clock
  private let notifier: Notifier

  init(of node: UInt64, clock: any Clock, notifier: Notifier) {
    self.node = node
    self.clock = clock
    self.notifier = notifier
  }

  /// The most that a command takes if it is to need no fragments.
  var commandLimit: Int { entryLimit - Self.overhead }
  var firstNumber: UInt64? { items.first?.number }
  var isOverdue: Bool { items.lazy.compactMap(\.deadline).first.map { $0 <= clock.now } == true }

  /// Queues a command and has it sent. While the journal is out of reach it is refused at once.
  func propose(_ command: JournalCommand, reply: Reply? = nil) {
    if let failure { return reply?(.failure(.unavailable(failure))) ?? () }
    add(Packer.pack(command), mayGiveUp: true, reply: reply)
    wakeSender()
  }

  /// Queues a command and has it sent, however long that takes.
  func proposeUntilApplied(_ command: JournalCommand, reply: Reply? = nil) {
    add(Packer.pack(command), mayGiveUp: false, reply: reply)
    wakeSender()
  }

  /// Queues a packed command, even while the journal is out of reach, and wakes nobody.
  func add(_ command: [UInt8], mayGiveUp: Bool, reply: Reply?) {
    let deadline = mayGiveUp ? clock.now + Self.timeout : nil
    guard command.count > commandLimit else { return append(command, deadline, reply) }
    for start in stride(from: 0, to: command.count, by: commandLimit) {
      let end = min(start + commandLimit, command.count)
      let isLast = end == command.count
      let fragment = JournalCommand.fragment(
        Array(command[start..<end]), isFirst: start == 0, isLast: isLast)
      append(Packer.pack(fragment), deadline, isLast ? reply : nil)
    }
  }

  func wakeSender() { if !items.isEmpty { signalSender() } }

  /// Has the sender come and look, even if nothing is queued yet.
  func signalSender() { sender.map(notifier.signal) }

  /// As many commands as fit one entry, and the number of the last.
  func nextEntry() -> (bytes: [UInt8], last: UInt64)? {
    guard var last = firstNumber else { return nil }
    var packer = Packer()
    packer.put(node)
    for item in items {
      guard item.number == firstNumber || packer.bytes.count + item.command.count <= commandLimit
      else { break }
      packer.put(item.number)
      packer.put(packed: item.command)
      last = item.number
    }
    return (packer.bytes, last)
  }

  /// Takes out a command of this node's that has been applied, unless it was given up.
  func didApply(number: UInt64, with result: Result<CommandResult, Refusal>) {
    if firstNumber == number { items.popFirst()?.reply?(result) }
  }

  /// An entry of this node's has come back, so it has applied all that was before it.
  func didCatchUp() { failure = nil }

  /// Gives up whatever clients wait for. They get a 503, which leaves the outcome open.
  func giveUp(because error: StoreError) {
    failure = error
    let all = items
    items = Deque()
    for item in all where item.deadline == nil { items.append(item) }
    for item in all where item.deadline != nil { item.reply?(.failure(.unavailable(error))) }
  }

  private func append(_ command: [UInt8], _ deadline: Instant?, _ reply: Reply?) {
    lastNumber += 1
    items.append(Item(number: lastNumber, command: command, deadline: deadline, reply: reply))
  }
}

extension StoreError {
  static var notCaughtUp: Self { Self("this node has yet to catch up with NATS") }
}
