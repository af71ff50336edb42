import Bodies
import Broker
import Core
import HTTP
import JSON
import Operators
import Simulation
import Subjects

/// Runs simulations. One can take a second or two, so they run on a loop that serves no clients.
///
/// A transcript may be far larger than its request. So this loop's simulations run one at a time, each
/// once there is memory for its reply.
final class SimulationController {
  /// A simulation whose body has been received.
  private final class Entry {
    let request: Request
    let isIsolated: Bool
    /// `nil` once the request has been refused, or its client has gone.
    var body: Body?

    init(_ request: Request, isIsolated: Bool, body: Body) {
      self.request = request
      self.isIsolated = isIsolated
      self.body = body
    }

    func cancel() { body.take()?.lease?.release() }
  }

  private let port: BrokerPort
  private let bodies: BodyReceiver
  private let replies: ReplySender
  private let simulationLoop: Mailbox
  private var queue = Deque<Entry>()
  /// Whether a simulation is running, or the next waits for memory.
  private var isBusy = false

  init(port: BrokerPort, bodies: BodyReceiver, replies: ReplySender, simulationLoop: Mailbox) {
    self.port = port
    self.bodies = bodies
    self.replies = replies
    self.simulationLoop = simulationLoop
  }

  func simulate(_ request: Request) throws {
    let isIsolated = try request.query.flag("isolated")
    bodies.read(request, limit: port.broker.limits.body) { [self] body in
      let entry = Entry(request, isIsolated: isIsolated, body: body)
      request.exchange.onInterruption = { if $0 == .abandoned { entry.cancel() } }
      // A long queue of simulations must not keep memory from publishers.
      body.lease?.onStall = {
        entry.cancel()
        request.refuse(.shortOfMemory)
      }
      queue.append(entry)
      if !isBusy { runNext() }
    }
  }

  private func runNext() {
    while let first = queue.first, first.body == nil { queue.popFirst() }
    isBusy = !queue.isEmpty
    guard isBusy else { return }
    guard replies.memory.hasRoom() else { return replies.memory.whenThereIsRoom(perform: runNext) }
    guard let entry = queue.popFirst(), let body = entry.body.take() else { return }
    body.lease?.onStall = nil
    let finish = { [self, lease = body.lease] (result: Result<[UInt8], any Error>) in
      lease?.release()
      entry.request.attempt {
        replies.sendWithoutWaiting(Response(json: try result.get()), to: entry.request)
      }
      runNext()
    }
    do {
      let job = SimulationJob(
        body: body.bytes, encoding: try entry.request.bodyEncoding(), broker: port.broker,
        isIsolated: entry.isIsolated)
      run(job, then: finish)
    } catch {
      finish(.failure(error))
    }
  }

  /// History is read here, since the loop of simulations has no access to the subjects.
  private func run(
    _ job: SimulationJob, then finish: @escaping (Result<[UInt8], any Error>) -> Void
  ) {
    let proceed = LoopBound(
      { [self] (result: Result<SimulationJob.Outcome, any Error>) in
        switch result {
        case .failure(let error): finish(.failure(error))
        case .success(.transcript(let text)): finish(.success(text))
        case .success(.needsHistory(let request)):
          Recorder.record(request, from: port.subjects) { [self] result in
            var job = job
            do { job.recording = try result.get() } catch { return finish(.failure(error)) }
            run(job, then: finish)
          }
        }
      }, on: port.loop)
    simulationLoop.post {
      let result = Result { try job.run() }
      proceed.send { $0(result) }
    }
  }
}

/// What the loop of simulations needs in order to run one.
private struct SimulationJob: Sendable {
  enum Outcome {
    case transcript([UInt8])
    case needsHistory(Recorder.Request)
  }

  let body: ArraySlice<UInt8>
  let encoding: BodyEncoding
  let broker: Broker
  let isIsolated: Bool
  var recording: Recording?

  func run() throws -> Outcome {
    let limits = broker.limits
    let document = try BodyReader.document(
      in: body, encoding: encoding, limit: limits.body, limits: limits)
    var scenario = try Scenario(DefinitionNode(JSON(minified: document)), limits: limits)
    let library = Definitions(
      pipelines: isIsolated ? [:] : broker.pipelines.definitions,
      dormant: broker.subjects.options.transient)
    if let recording { scenario.play(recording) }
    if scenario.needsRecording {
      return .needsHistory(
        try Simulator.recordingRequest(for: scenario, limits: limits, library: library))
    }
    return .transcript(try Simulator.run(scenario, limits: limits, library: library).json.encoded)
  }
}
