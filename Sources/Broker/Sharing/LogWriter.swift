import Core
import JSON
import Log
import Operators
import Streams
import Subjects

/// Writes a shared run's output to its log, in order and one commit at a time.
final class LogWriter {
  /// A store that fails is asked again after this long, and the run waits.
  private static let retryDelay = Interval.milliseconds(500)

  let subject: Name
  /// Called when the run has gained or lost demand, and so should be polled.
  var onChange: (() -> Void)?

  private let port: BrokerPort
  /// The most that one commit takes. More than the log retains would give live subscribers a gap.
  private let capacity: (values: Int, bytes: Int)
  private var warnings: WarningLimiter
  /// The first is being committed.
  private var changes = Deque<Change>()
  private var open: Change
  private var submission: Submission?
  private var retry: Timer?

  init(to subject: Name, for instance: PipelineInstance, port: BrokerPort) {
    self.subject = subject
    self.port = port
    let log = instance.pipeline.sharing?.log ?? LogSettings()
    // A log that blocks is the run's demand, so nothing may be taken ahead of it.
    capacity = (
      log.whenFull == .block ? 1 : log.retention.values, min(Page.size, log.retention.bytes / 2)
    )
    warnings = WarningLimiter(at: port.loop.now)
    open = Change(to: subject)
  }

  var hasRoom: Bool {
    changes.isEmpty && open.values.count < capacity.values
      && open.values.bytes.count <= capacity.bytes
  }

  /// Whether it waits for readers or a failing store, rather than for a commit that is under way.
  var isBlocked: Bool { submission?.wasParked == true || retry != nil }

  func append(_ item: Item) {
    if item.hops != open.hops { seal() }
    open.hops = UInt8(clamping: item.hops)
    open.values.append { item.payload.write(to: &$0) }
  }

  func append(_ note: Note) {
    open.note = note
    seal()
  }

  func warn(of error: StreamError, mayBeSuppressed: Bool = true) {
    let suppressed = warnings.admit(after: 0, at: port.loop.now, limits: port.broker.limits)
    guard suppressed != nil || !mayBeSuppressed else { return }
    append(.warning(error: error.json.encoded, suppressed: suppressed ?? 0))
  }

  func complete(with completion: Completion) {
    open.ending = Ending(completion)
    seal()
  }

  /// Begins to commit what has been appended.
  func flush() {
    seal()
    guard submission == nil, retry == nil, let change = changes.first else { return }
    submission = port.subjects.submit(change) { [self] outcome in
      submission = nil
      switch outcome {
      case .failure(.unavailable):
        retry = Timer(on: port.loop) { [self] in
          retry = nil
          flush()
        }
        retry?.set(after: Self.retryDelay)
      case .failure(.neverFits):
        skipValues()
      case .success, .failure:
        changes.popFirst()
      }
      flush()
      onChange?()
    }
    if isBlocked { onChange?() }
  }

  /// Drops what is not committed yet. A failing store is asked until the log is gone.
  func deleteLog() {
    onChange = nil
    open = Change(to: subject, ending: .deleted)
    while changes.popFirst() != nil {}
    guard let submission else { return flush() }
    // It stands for the submission, whose outcome takes it off.
    changes.append(Change(to: subject))
    port.subjects.withdraw(submission)
  }

  private func seal() {
    guard !open.values.isEmpty || open.note != nil || open.ending != nil else { return }
    changes.append(open)
    open = Change(to: subject)
  }

  private func skipValues() {
    let error = StreamError(
      code: "limit", message: "A value is larger than all that the log retains.")
    changes[0].values = ValueBatch()
    changes[0].note = changes[0].note ?? .warning(error: error.json.encoded, suppressed: 0)
  }
}
