import CFiber

/// Runs a closure on a stack of its own, so that it can be suspended half way and resumed later.
///
/// That is how an evaluation of jq, which is deeply recursive, lets its loop get on with other work.
/// The closure is suspended only where it calls `suspendIfDue`. A fiber belongs to one thread, and
/// can be used again once its closure has finished. It must not be released before that.
package final class Fiber {
  /// As much as a thread has. Only the pages that are used take memory.
  private static let stackSize: UInt = 8 << 20

  private let context: OpaquePointer
  /// `nil` once it has finished.
  private var body: (() -> Void)?
  private var isDue: () -> Bool = { false }
  private var uninterruptedDepth = 0

  /// Fails if there is no room for a stack.
  package init?() {
    let created = weir_fiber_create(Self.stackSize) {
      // This frame is never left, so it must hold no reference to the fiber.
      while let context = Fiber.runCurrentBody() { weir_fiber_leave(context) }
    }
    guard let created else { return nil }
    context = created
  }

  deinit { weir_fiber_destroy(context) }

  /// Sets the closure that `run` begins.
  package func prepare(_ body: @escaping () -> Void) { self.body = body }

  /// Begins or resumes the closure. Returns `false` if it was suspended because `isDue` said so.
  package func run(until isDue: @escaping () -> Bool) -> Bool {
    self.isDue = isDue
    defer { self.isDue = { false } }
    weir_fiber_enter(context, Unmanaged.passUnretained(self).toOpaque())
    return body == nil
  }

  /// Long computations call this every so often. Outside a fiber it does nothing.
  package static func suspendIfDue() {
    guard let fiber = current, fiber.uninterruptedDepth == 0, fiber.isDue() else { return }
    weir_fiber_leave(fiber.context)
  }

  /// Runs `body` without being suspended, as whatever holds a lock must.
  package static func withoutSuspending<Result, Failure>(_ body: () throws(Failure) -> Result)
    throws(Failure) -> Result
  {
    let fiber = current
    fiber?.uninterruptedDepth += 1
    defer { fiber?.uninterruptedDepth -= 1 }
    return try body()
  }

  /// The owner is the pointer that `run` passed, and `run` is still on the thread's own stack.
  private static var current: Fiber? {
    weir_fiber_owner().map { Unmanaged.fromOpaque($0).takeUnretainedValue() }
  }

  @inline(never)
  private static func runCurrentBody() -> OpaquePointer? {
    guard let fiber = current else { return nil }
    fiber.body?()
    fiber.body = nil
    return fiber.context
  }
}
