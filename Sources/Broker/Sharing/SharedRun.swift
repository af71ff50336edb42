import Core
import Log
import Operators
import Streams
import Subjects

/// The one run of a shared pipeline for a set of arguments. It is pulled into a log, which is its
/// only subscriber: it has demand unless that log blocks and is full.
final class SharedRun: Job {
  private static let firstRestartDelay = Interval.seconds(1)
  private static let longestRestartDelay = Interval.minutes(1)

  var isScheduled = false

  private let port: BrokerPort
  private let stored: StoredPipeline
  private let environment: RunEnvironment
  private let places: Places
  private var instance: PipelineInstance
  private var permit: RunPermit?
  private var writer: LogWriter
  /// Only a run that outlives the process has one.
  private var checkpointer: Checkpointer?
  private var isHalted = false

  private var current: Run?
  private var startedAt: Instant?
  private var restartDelay = SharedRun.firstRestartDelay
  /// For the restart of an `always` run, or the end of an `auto` run's lingering.
  private var timer: Timer?

  init(
    _ instance: PipelineInstance, of stored: StoredPipeline, into subject: Name, permit: RunPermit?,
    places: Places = Places(), fence: Fence? = nil, port: BrokerPort
  ) {
    self.port = port
    self.stored = stored
    self.instance = instance
    self.permit = permit
    self.places = places
    environment = RunEnvironment(port: port, places: places)
    environment.fence = fence
    writer = LogWriter(to: subject, for: instance, fence: fence, port: port)
    prepareForDefinition()
  }

  var subject: Name { writer.subject }

  /// Starts with fresh state, unless it is running. By its return the run has subscribed.
  func connect() {
    guard current == nil else { return }
    if !isAlways { places.forget() }
    writer.onChange = { [self] in port.loop.schedule(self) }
    startedAt = port.loop.now
    current = instance.pipeline.start(
      instance.arguments, in: environment, trace: port.services.trace(stored.name)
    ) { [self] in port.loop.schedule(self) }
    port.loop.schedule(self)
    // From here on a crash cannot lose its place.
    checkpointer?.request()
    if checkpointer != nil { flush() }
  }

  /// Goes on from a checkpoint, whose places it must have: with its state too, if that is of this
  /// definition.
  func connect(after checkpoint: Checkpoint?) {
    guard let checkpoint, let bytes = checkpoint.snapshot else { return connect() }
    guard checkpoint.fingerprint != instance.pipeline.fingerprint else {
      return connect(restoring: Snapshot(bytes: bytes, parts: checkpoint.parts))
    }
    places.runWasReplaced()
    connect()
  }

  /// Goes on from a snapshot. If that cannot be read, it goes on as it would after a failure.
  private func connect(restoring snapshot: Snapshot) {
    writer.onChange = { [self] in port.loop.schedule(self) }
    startedAt = port.loop.now
    do {
      let run = try instance.pipeline.start(
        instance.arguments, in: environment, restoring: snapshot
      ) { [self] in port.loop.schedule(self) }
      current = run
      checkpointer?.didRestore(run)
      port.loop.schedule(self)
    } catch {
      let message = "The saved state of \(stored.name) cannot be read, so it starts afresh."
      port.services.log(message, true)
      places.runWasReplaced()
      reset(after: StreamError(code: "unavailable", message: message))
      connect()
    }
  }

  /// Stops for good, once all that it has done is committed or cannot be.
  func halt(then done: @escaping () -> Void) {
    guard let checkpointer else { return done() }
    isHalted = true
    port.subjects.save { [self] _ in
      checkpointer.request()
      flush()
      port.subjects.save { _ in done() }
    }
  }

  func disconnect() {
    timer.take()?.cancel()
    guard let run = current.take() else { return }
    run.cancel()
    places.runWasReplaced()
  }

  /// Goes on as another definition, or after a completion, in a new log.
  func restart(as next: PipelineInstance, into subject: Name, isConnected: Bool) {
    disconnect()
    if !isAlways { places.forget() }
    let old = writer
    instance = next
    writer = LogWriter(to: subject, for: next, fence: nil, port: port)
    prepareForDefinition()
    restartDelay = Self.firstRestartDelay
    if isConnected { connect() }
    // The old log's checkpoint holds the run's places until the new one's does.
    old.deleteLog()
  }

  func retire() {
    disconnect()
    (checkpointer, permit) = (nil, nil)
    writer.deleteLog()
  }

  /// Retires after `--linger`, unless a subscriber has come meanwhile.
  func linger() {
    guard permit != nil else { return }
    after(port.broker.linger) { [self] in
      let isUnread = stored.state.withLock { state in
        guard let log = state.logs[instance.arguments], log.subject == subject,
          let since = log.unreadSince,
          port.loop.now - since >= port.broker.linger
        else { return false }
        state.logs[instance.arguments] = nil
        return true
      }
      if isUnread { retire() }
    }
  }

  func run() {
    guard !isHalted else { return }
    defer { flush() }
    while let run = current, writer.hasRoom || writer.isBlocked {
      let steps = run.steps
      let event = run.poll(demand: writer.hasRoom)
      port.services.didSpend(run.steps - steps)
      if run.steps > steps { checkpointer?.runDidWork() }
      switch event {
      case .pending: return
      case .yielded: return port.loop.schedule(self)
      case .value(let item): writer.append(item)
      case .gap(let missed, let subject): writer.append(.gap(missed: missed, subject: subject))
      case .reset(let reason): writer.append(.reset(reason: reason))
      case .warning(let error):
        stored.count(warning: error)
        writer.warn(of: error)
      case .completed(let completion): end(with: completion)
      }
    }
  }

  private var isAlways: Bool { instance.pipeline.sharing?.connect == .always }

  private func prepareForDefinition() {
    checkpointer = nil
    if port.stores(instance) {
      checkpointer = Checkpointer(
        for: stored.name, fingerprint: instance.pipeline.fingerprint, on: port.loop
      ) { [unowned self] in port.loop.schedule(self) }
    }
    environment.escrow = checkpointer?.escrow
    environment.hasEndlessDemand = instance.pipeline.sharing?.log.whenFull == .dropOldest
  }

  private func flush() {
    writer.flush { checkpointer?.save(current, at: places, withOutput: $0) }
  }

  private func end(with completion: Completion) {
    let culprit = current.take()?.culprit
    if case .failure(let error) = completion {
      stored.count(failure: error)
      if isAlways {
        places.runDidFail(on: culprit)
        return recover(from: error)
      }
    }
    writer.complete(with: completion)
    places.forget()
    guard instance.pipeline.isStanding else { return }
    stored.state.withLock { state in
      if state.logs[instance.arguments]?.subject == subject {
        state.logs[instance.arguments]?.isConnected = false
      }
    }
  }

  /// A run that has lasted as long as the longest delay is forgiven its earlier failures.
  private func recover(from error: StreamError) {
    reset(after: error)
    if let startedAt, port.loop.now - startedAt >= Self.longestRestartDelay {
      restartDelay = Self.firstRestartDelay
    }
    after(restartDelay) { [self] in connect() }
    restartDelay = min(restartDelay * 2, Self.longestRestartDelay)
  }

  private func reset(after error: StreamError) {
    writer.warn(of: error, mayBeSuppressed: false)
    writer.append(.reset(reason: ResetReason.restarted.rawValue))
  }

  private func after(_ delay: Interval, perform action: @escaping () -> Void) {
    timer?.cancel()
    timer = Timer(on: port.loop, action: action)
    timer?.set(after: delay)
  }
}
