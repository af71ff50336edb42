package import Broker
package import Core
import JSON
import LocalLog
import Log
package import Operators
import Secrets
import Signals
import Streams
import Subjects

/// Why a scenario could not be played to its end.
package enum SimulationError: Error {
  case invalid(DefinitionError)
  /// It says which limit was passed.
  case tooLarge(String)
  /// The retained values that were asked for are over this limit.
  case tooMuchHistory(String)
}

/// Plays a scenario to one subscriber of a broker of its own, on a virtual clock.
///
/// It is the broker that serves real traffic: only the clock, the randomness and the outside world
/// differ. It runs on the caller's thread, and leaves nothing behind.
package final class Simulator {
  private let scenario: Scenario
  private let clock = VirtualClock()
  private let port: BrokerPort
  private let transcript: Transcript
  private var subscription: Subscription?

  /// `library` holds definitions that the scenario may name, and may replace with its own.
  package static func run(
    _ scenario: Scenario, limits: Limits, library: Definitions = Definitions()
  ) throws(SimulationError) -> Transcript {
    guard !scenario.needsRecording else {
      let message = "Only a server has a history. Send this to POST /simulate, or write a script."
      throw .invalid(DefinitionError(pointer: "/history", message: message))
    }
    let simulator = Simulator(scenario, limits: limits)
    defer { simulator.takeDown() }
    try simulator.play(library: library)
    return simulator.transcript
  }

  /// Finds which values a scenario with `history` has to be given. It subscribes to the pipeline, so
  /// as to learn the names that parameters and claims make.
  package static func recordingRequest(for scenario: Scenario, limits: Limits, library: Definitions)
    throws(SimulationError) -> Recorder.Request
  {
    let simulator = Simulator(scenario, limits: limits)
    defer { simulator.takeDown() }
    try simulator.subscribe(simulator.install(library: library))
    try simulator.settle()
    let pipelines = simulator.port.broker.pipelines
    let dependencies = pipelines.definition(of: scenario.subscribedName)?.dependencies ?? []
    let written = (dependencies + [scenario.subscribedName]).flatMap {
      pipelines.definition(of: $0)?.subjectsReadLater ?? []
    }
    let subjects = simulator.port.subjects.directory
    let subscribed = subjects.names.filter { subjects.status(of: $0)?.subscribers ?? 0 > 0 }
    return Recorder.Request(
      patterns: written + subscribed.compactMap { NamePattern($0.description) },
      start: scenario.historyStart ?? .start)
  }

  private init(_ scenario: Scenario, limits: Limits) {
    self.scenario = scenario
    let start = scenario.recording?.start
    if let start { clock.shiftDate(by: start - clock.date) }
    let loop = clock.makeLoop()
    let transcript = Transcript(on: clock, playing: start.map { $0...$0 + scenario.until })
    self.transcript = transcript
    var generator = SeededRandom(seed: scenario.seed)
    var services = Services(outbound: ScriptedOutbound(on: loop, replies: scenario.replies)) {
      _, _ in
    }
    services.sweeps = false
    services.random = { .random(in: 0..<1, using: &generator) }
    services.didSpend = { transcript.steps += $0 }
    services.didPublish = transcript.record
    services.trace = { name in
      guard scenario.isTraced, name == scenario.subscribedName else { return nil }
      return { pointer, event in
        TimelineEvent.Content(event).map { transcript.record($0, inStage: pointer) }
      }
    }
    var limits = limits
    limits.warningsPerSecond = .max
    let options = SubjectTable.Options(clock: clock, limits: limits, linger: .seconds(30))
    let broker = Broker(
      subjects: LocalLog.makeHub(on: MemoryStore(), options: options), secrets: .placeholders)
    port = BrokerPort(to: broker, on: loop, services: services)
  }

  private func install(library: Definitions) throws(SimulationError) -> SubscriptionRequest {
    do {
      return try scenario.install(on: port, with: library, settle: { _ = try? settle() })
    } catch {
      throw .invalid(error)
    }
  }

  private func play(library: Definitions) throws(SimulationError) {
    var request = try install(library: library)
    if scenario.isTraced,
      let pipeline = port.broker.pipelines.definition(of: scenario.subscribedName)
    {
      transcript.expectStages(pipeline.stagePointers)
    }

    var script = scenario.script.prefix { $0.time <= scenario.until }
    var isCancelled = false
    while let step = script.first, step.time < scenario.subscribeAt {
      if case .request(let demand) = step.action { request.demand.add(demand) }
      if case .cancel = step.action { isCancelled = true }
      try perform(script.removeFirst())
    }
    if scenario.subscribeAt <= scenario.until, !isCancelled {
      try advance(to: scenario.subscribeAt)
      try subscribe(request)
    }
    for step in script { try perform(step) }
    try advance(to: scenario.until)
  }

  private func subscribe(_ request: SubscriptionRequest) throws(SimulationError) {
    do {
      subscription = try port.subscriptions.subscribe(request)
    } catch .missingClaim(let claim) {
      transcript.record(.signal(.completion(.failure(.missingClaim(claim)))))
    } catch {
      throw .tooLarge("its limits on subjects and runs")
    }
    subscription?.start(to: transcript)
  }

  private func perform(_ step: Scenario.Step) throws(SimulationError) {
    try advance(to: step.time)
    switch step.action {
    case .publish(let assignment): publish(assignment)
    case .setConnected(let isConnected, let name, _):
      try? port.runs.setConnected(isConnected, pipeline: name ?? scenario.subscribedName) {}
    case .request(let demand): _ = subscription?.request(demand)
    case .cancel: subscription?.close()
    }
  }

  /// A value that its subject refuses is not published, and only a publisher would hear of that.
  private func publish(_ assignment: Assignment) {
    if case .value(let bytes, _) = assignment.content,
      let type = port.types.type(of: assignment.subject)
    {
      do { try type.check(JSON(minified: bytes)) } catch { return }
    }
    port.subjects.submit(Change(assignment)) { _ in }
  }

  /// Fires each timer up to that time, and after each goes on until nothing is left to do.
  private func advance(to time: Interval) throws(SimulationError) {
    let end = Instant(nanoseconds: 0) + time
    try settle()
    while let deadline = port.loop.nextDeadline, deadline <= end {
      try move(to: deadline)
      port.loop.fireTimer(dueBy: deadline)
      try settle()
    }
    try move(to: end)
  }

  /// Subjects expire and values age whenever the clock moves, since no timer ticks for them here.
  private func move(to instant: Instant) throws(SimulationError) {
    guard instant > clock.now else { return }
    clock.move(to: instant)
    while port.subjects.sweep() {}
    try settle()
  }

  private func settle() throws(SimulationError) {
    repeat {
      transcript.steps += 1
      if let excess = transcript.excess { throw .tooLarge(excess) }
    } while turn()
  }

  private func turn() -> Bool {
    guard !port.loop.mailbox.fallAsleep() else { return port.loop.runJob() }
    port.loop.mailbox.deliver()
    return true
  }

  private func takeDown() {
    transcript.close()
    subscription?.close()
    port.broker.dismantle()
    while turn() {}
  }
}
