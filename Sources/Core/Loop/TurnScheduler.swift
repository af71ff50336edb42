/// Shares a loop's time among computations, so that none of them delays the loop's other work.
///
/// A computation works in *turns*. While its turns are short, it takes each at once. After a long
/// one its turns wait in a queue here, which gets one slice of time for each pass of the loop. A turn
/// that outlasts a slice is suspended, and goes to the back of the queue.
///
/// A very long turn may hold much memory, so it needs one of a few *slots* to go on. The scheduler
/// belongs to its loop. On a virtual clock no turn is ever long.
package final class TurnScheduler {
  /// One computation's place in the scheduler.
  package final class Participant {
    /// Does the work, and returns how many steps that took.
    package typealias Work = () -> Int

    fileprivate let scheduler: TurnScheduler
    fileprivate var turn: Turn?
    /// How many more turns are queued, and how many of those also need a slot to begin.
    fileprivate var queuedTurnsLeft = 0
    fileprivate var slotTurnsLeft = 0

    /// Called when a turn is suspended. The loop may change much before that goes on.
    package var onSuspension: (() -> Void)?

    package init(of scheduler: TurnScheduler) { self.scheduler = scheduler }

    /// Whether a turn is waiting or suspended. Whatever its work touches must then be left alone.
    package var isBusy: Bool { turn != nil }

    /// Returns `true` if the work has been done. Otherwise `later` is called once it has been.
    /// The participant must not be busy.
    package func take(_ work: @escaping Work, later: @escaping () -> Void) -> Bool {
      scheduler.begin(Turn(of: self, work: work, completion: later))
    }

    /// Drops a turn that has not begun, or finishes one that has, without calling its `later`.
    package func finishOrDropTurn() {
      guard let turn else { return }
      if turn.fiber != nil { _ = scheduler.advance(turn, until: nil) }
      scheduler.end(turn)
    }

    /// Has the next turn begin at once, in place of one that is still waiting to begin.
    package func expedite() {
      if turn?.fiber == nil { finishOrDropTurn() }
      queuedTurnsLeft = 0
    }

    /// Like `finishOrDropTurn`, except that a turn which has begun is finished in its own time.
    package func cancel(then completion: @escaping () -> Void) {
      if let turn, turn.fiber != nil {
        turn.completion = completion
      } else {
        finishOrDropTurn()
        completion()
      }
    }
  }

  fileprivate final class Turn {
    /// `nil` once it has ended. It may then still be in a queue.
    var participant: Participant?
    let work: Participant.Work
    var completion: () -> Void
    /// Set while it is running or suspended.
    var fiber: Fiber?
    var slices = 0
    var steps = 0
    var hasSlot = false

    init(
      of participant: Participant, work: @escaping Participant.Work,
      completion: @escaping () -> Void
    ) {
      self.participant = participant
      self.work = work
      self.completion = completion
    }
  }

  package static let slice = Interval(nanoseconds: 250_000)
  /// A turn of fewer steps is short however long it took, since the thread may have been pre-empted.
  private static let shortTurnSteps = 1000
  /// A computation counts as short again after this many short turns in a row.
  private static let probation = 4
  private static let slicesWithoutSlot = 4
  /// Each suspended turn has a stack, of which a process can map only so many. Further turns are not
  /// suspended.
  private static let maxFibers = 1024

  private let loop: Loop
  private var queue = Deque<Turn>()
  private var awaitingSlot = Deque<Turn>()
  private var freeSlots = 2
  private var spareFiber: Fiber?
  private var fibersInUse = 0
  private var isScheduled = false

  package init(on loop: Loop) { self.loop = loop }

  private func begin(_ turn: Turn) -> Bool {
    guard let participant = turn.participant else { return true }
    participant.turn = turn
    if participant.queuedTurnsLeft == 0, advance(turn, until: loop.now + Self.slice) {
      end(turn)
      return true
    }
    enqueue(turn)
    return false
  }

  private func enqueue(_ turn: Turn) {
    let needsSlot =
      turn.slices >= Self.slicesWithoutSlot || turn.participant?.slotTurnsLeft != 0
    if needsSlot, !turn.hasSlot {
      guard freeSlots > 0 else { return awaitingSlot.append(turn) }
      freeSlots -= 1
      turn.hasSlot = true
    }
    queue.append(turn)
    scheduleSlice()
  }

  /// Mail is read once in each pass of the loop, so sockets and jobs come between any two slices.
  private func scheduleSlice() {
    guard !isScheduled, !queue.isEmpty else { return }
    isScheduled = true
    LoopBound(self, on: loop).send { $0.runSlice() }
  }

  private func runSlice() {
    let deadline = loop.now + Self.slice
    while loop.now < deadline, let turn = queue.popFirst() {
      guard turn.participant != nil else { continue }
      if advance(turn, until: loop.now + Self.slice) {
        end(turn)
        turn.completion()
      } else {
        enqueue(turn)
      }
    }
    isScheduled = false
    scheduleSlice()
  }

  /// Runs a turn until it is done, which it returns, or until it can be suspended after the deadline.
  private func advance(_ turn: Turn, until deadline: Instant?) -> Bool {
    if turn.fiber == nil, fibersInUse < Self.maxFibers, let fiber = spareFiber.take() ?? Fiber() {
      fibersInUse += 1
      turn.fiber = fiber
      fiber.prepare { turn.steps = turn.work() }
    }
    turn.slices += 1
    if let fiber = turn.fiber {
      guard fiber.run(until: { [loop] in deadline.map { loop.now >= $0 } ?? false }) else {
        turn.participant?.onSuspension?()
        return false
      }
      fibersInUse -= 1
      spareFiber = turn.fiber.take()
    } else {
      turn.steps = turn.work()
    }
    let isOverdue = deadline.map { loop.now >= $0 } ?? true
    classify(turn, isLong: turn.steps > Self.shortTurnSteps && (turn.slices > 1 || isOverdue))
    return true
  }

  private func classify(_ turn: Turn, isLong: Bool) {
    guard let participant = turn.participant else { return }
    let isVeryLong = turn.slices > Self.slicesWithoutSlot
    participant.queuedTurnsLeft = isLong ? Self.probation : max(0, participant.queuedTurnsLeft - 1)
    participant.slotTurnsLeft =
      isLong && isVeryLong ? Self.probation : max(0, participant.slotTurnsLeft - 1)
  }

  private func end(_ turn: Turn) {
    turn.participant.take()?.turn = nil
    guard turn.hasSlot else { return }
    freeSlots += 1
    while freeSlots > 0, let next = awaitingSlot.popFirst() {
      if next.participant != nil { enqueue(next) }
    }
  }
}
