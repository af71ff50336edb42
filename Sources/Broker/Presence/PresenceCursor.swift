import Core
import Signals
import Streams
import Subjects
import Users

/// Follows the presence of one subject, for as long as that has the setting. It belongs to one loop.
final class PresenceCursor: PresenceReader {
  private let subject: Name
  private let directory: SubjectDirectory
  private var watch: Presence.Watch?
  private var wake: (() -> Void)?

  init(
    of subject: Name, knowing known: Set<UserID> = [], in context: LoopContext,
    wake: @escaping () -> Void
  ) {
    self.subject = subject
    self.wake = wake
    directory = context.subjects.directory
    let cursor = LoopBound(self, on: context.loop)
    watch = context.broker.presence.watch(subject, knowing: known) { cursor.send { $0.wake?() } }
  }

  func next(limit: Int) throws(StreamError) -> [PresenceEvent] {
    guard directory.hasPresence(subject) else {
      throw StreamError(
        code: "not_found", message: #"The subject does not have the setting "presence"."#)
    }
    return watch?.takeEvents(limit: limit) ?? []
  }

  func cancel() {
    watch.take()?.close()
    wake = nil
  }
}
