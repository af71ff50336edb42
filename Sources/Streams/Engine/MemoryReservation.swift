/// Counts memory against a run's limit for as long as this object lives. It is for memory that no
/// stage includes in its `footprint`.
package final class MemoryReservation {
  private let run: RunState

  package var bytes: Int {
    didSet { run.memory.add(bytes - oldValue) }
  }

  package init(_ bytes: Int, in context: Context) {
    self.bytes = bytes
    run = context.run
    run.memory.add(bytes)
  }

  deinit { run.memory.add(-bytes) }
}
