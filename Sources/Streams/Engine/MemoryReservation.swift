/// Memory that counts against a run for as long as this lives, and is in no stage's `footprint`.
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
