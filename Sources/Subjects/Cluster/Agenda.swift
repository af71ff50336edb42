import Core
import Log

/// This node's motions that have yet to come back from the journal, oldest first.
///
/// An entry is always the beginning of this queue, and a motion counts only if its number is the
/// node's highest yet. So an entry may be sent any number of times, and arrive in any order.
struct Agenda {
  enum Waiter {
    case submission(Submission)
    /// It is called under the table's lock.
    case reply(@Sendable (Result<Bool, Refusal>) -> Void)
  }

  private struct Item {
    let number: UInt64
    let motion: [UInt8]
    /// When it is given up. What a run writes is never given up, since it could not be written twice.
    let deadline: Instant?
    let waiter: Waiter?
  }

  /// Room for the node's id, a motion's number and a fragment's framing.
  private static let overhead = 48

  var entryLimit = 1 << 20
  private var items = Deque<Item>()
  private var lastNumber: UInt64 = 0

  var motionLimit: Int { entryLimit - Self.overhead }
  var firstNumber: UInt64? { items.first?.number }
  var firstDeadline: Instant? { items.lazy.compactMap(\.deadline).first }

  mutating func add(_ motion: [UInt8], until deadline: Instant?, for waiter: Waiter?) {
    guard motion.count > motionLimit else { return append(motion, deadline, waiter) }
    for start in stride(from: 0, to: motion.count, by: motionLimit) {
      let end = min(start + motionLimit, motion.count)
      let isLast = end == motion.count
      let fragment = Motion.fragment(
        Array(motion[start..<end]), isFirst: start == 0, isLast: isLast)
      append(Packer.pack(fragment), deadline, isLast ? waiter : nil)
    }
  }

  /// As many as fit, and the number of the last.
  func entry(from node: UInt64) -> (bytes: [UInt8], last: UInt64)? {
    guard var last = firstNumber else { return nil }
    var packer = Packer()
    packer.put(node)
    for item in items {
      guard item.number == firstNumber || packer.bytes.count + item.motion.count <= motionLimit
      else { break }
      packer.put(item.number)
      packer.put(packed: item.motion)
      last = item.number
    }
    return (packer.bytes, last)
  }

  /// Takes out a motion that has been enacted, unless it was given up.
  mutating func remove(number: UInt64) -> Waiter? {
    firstNumber == number ? items.popFirst()?.waiter : nil
  }

  mutating func giveUp() -> [Waiter] {
    let all = items
    items = Deque()
    for item in all where item.deadline == nil { items.append(item) }
    return all.compactMap { $0.deadline == nil ? nil : $0.waiter }
  }

  private mutating func append(_ motion: [UInt8], _ deadline: Instant?, _ waiter: Waiter?) {
    lastNumber += 1
    items.append(Item(number: lastNumber, motion: motion, deadline: deadline, waiter: waiter))
  }
}
