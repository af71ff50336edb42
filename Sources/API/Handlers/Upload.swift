import Access
import Bodies
import Core
import HTTP
import JSON
import Log
import Subjects

/// A body of any length that is published line by line.
///
/// It reads the next piece only when the last is committed, so a full subject stops the producer.
final class Upload {
  private enum OnAbort: String, CaseIterable { case fail }
  private enum OnError: String, CaseIterable { case stop, skip }

  private let request: Request
  private let port: SubjectPort
  private let subject: Name
  private let finishes: Bool
  private let skips: Bool
  /// Whether the subject is to fail if the upload does not end cleanly.
  private var failsOnAbort: Bool
  private var reader: UploadReader
  /// Whether the reader may have more values without more of the body.
  private var hasUnreadInput = false

  /// The values of the current piece, of which those before `next` are published.
  private var values = ValueBatch()
  private var next = 0
  /// How many to offer at once. A subject that takes few is not offered the whole piece each time.
  private var window = Int.max
  private var submission: Submission?

  /// How the upload ends, once its values are published.
  private var ending: Result<Void, Problem>?
  /// Set once the client or the server is leaving, or the token has run out. The upload then takes
  /// no more, and waits for no room.
  private var stopping: Problem?
  private var expiry: Timer?
  private var count = 0
  private var lastID: Position?
  private var hasFinished = false

  init(_ request: Request, port: SubjectPort, limits: Limits) throws {
    self.request = request
    self.port = port
    subject = try request.name()
    finishes = try request.query.flag("finish")
    failsOnAbort = try request.query.choice("onAbort", of: OnAbort.self) == .fail
    if finishes || failsOnAbort { try request.require(.complete, on: subject) }
    guard request.head[header: "idempotency-key"] == nil else {
      throw Problem(
        .badRequest,
        "/stream cannot honour an Idempotency-Key. Leave it out, or POST to the subject itself.")
    }
    skips = try request.query.choice("onError", of: OnError.self) == .skip
    reader = UploadReader(
      try request.query.choice("as") ?? .json, encoding: try request.bodyEncoding(),
      skipsBadInput: skips, limits: limits)
  }

  deinit { expiry?.cancel() }

  func start() {
    // A node of a cluster may not have heard yet that the subject was deleted since.
    guard port.isClustered || port.status(of: subject)?.ending == nil else {
      return refuse(Refusal.completed.problem)
    }
    request.exchange.onInterruption = { [self] interruption in
      if interruption == .shutdown { failsOnAbort = false }
      if interruption != .halfClose { stop(with: .shuttingDown) }
    }
    expiry = request.grant.onExpiry(on: port.loop) { [weak self] in
      self?.stop(with: .expiredToken)
    }
    request.exchange.streamBody(to: receive)
  }

  private func stop(with problem: Problem) {
    stopping = problem
    if let submission { port.withdraw(submission) } else if !hasUnreadInput { proceed() }
  }

  private func receive(_ piece: ArraySlice<UInt8>, isLast: Bool) {
    reader.append(piece, isLast: isLast)
    readValues()
  }

  private func readValues() {
    values = ValueBatch()
    next = 0
    hasUnreadInput = false
    do {
      let progress = try reader.read(into: &values)
      hasUnreadInput = progress == .hasMore
      if progress == .finished { ending = .success(()) }
    } catch {
      ending = .failure(error.problem)
    }
    proceed()
  }

  private func proceed() {
    if next < values.count {
      let offered = next..<next + min(window, values.count - next)
      var change = Change(to: subject, values: values.part(at: offered))
      change.isDivisible = true
      return submit(change)
    }
    values = ValueBatch()
    switch ending {
    case nil where hasUnreadInput:
      // A little input can inflate to a lot without a value in it, so others get a turn meanwhile.
      request.exchange.isBodyPaused = true
      Timer(on: port.loop) { [self] in readValues() }.set(after: .zero)
    case nil: if let stopping { refuse(stopping) } else { request.exchange.isBodyPaused = false }
    case .failure(let problem): refuse(problem)
    case .success where finishes && !hasFinished: submit(Change(to: subject, ending: .finished))
    case .success: respond()
    }
  }

  private func submit(_ change: Change) {
    request.exchange.isBodyPaused = true
    let offered = change.values.count
    submission = port.submit(change, wait: stopping == nil ? nil : .zero) { [self] outcome in
      submission = nil
      switch outcome {
      case .success(let receipt):
        next += receipt.count
        count += receipt.count
        window =
          receipt.count < offered ? max(64, 2 * receipt.count) : window.saturatingMultiplied(by: 2)
        if receipt.count > 0 { lastID = receipt.position }
        hasFinished = receipt.didEnd
        proceed()
      case .failure(let refusal):
        refuse(refusal.isForLackOfRoom ? stopping ?? .shuttingDown : refusal.problem)
      }
    }
  }

  private func respond() {
    var reply: JSON.Object = ["id": JSON(textOf: lastID), "count": JSON(count)]
    if skips { reply["skipped"] = JSON(reader.skipped) }
    request.respond(.object(reply))
  }

  private func refuse(_ problem: Problem) {
    var problem = problem
    problem.members["count"] = JSON(count)
    guard failsOnAbort else { return request.refuse(problem) }
    failsOnAbort = false
    request.exchange.onInterruption = nil
    request.exchange.isBodyPaused = true
    expiry?.cancel()
    let error: JSON = ["code": "aborted", "message": "The upload did not end cleanly."]
    port.submit(Change(to: subject, ending: .failed(error: error.encoded))) {
      [request, problem] _ in
      request.refuse(problem)
    }
  }
}
