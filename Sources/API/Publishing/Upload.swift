import Access
import Bodies
import Broker
import Core
import HTTP
import JSON
import Log
import Subjects
import Users

/// Publishes a body of any length, value by value, as it arrives.
///
/// The next piece of the body is read only when the values of the last are committed, so a full
/// subject slows the producer down. So does a lack of memory for a long line. At most one submission
/// is in flight. The upload is kept alive by the closures that it gives to the exchange and to that
/// submission.
final class Upload {
  private let request: Request
  private let port: BrokerPort
  private let options: UploadOptions
  private let memory: UploadMemory
  private var reader: UploadReader
  /// Whether the reader may have more values without being given more of the body.
  private var hasUnreadInput = false
  private var pending = PendingValues()
  private var submission: Submission?
  private var committed = CommittedValues()

  /// How the body ended, if it has. The request is answered once the pending values are committed.
  private var bodyResult: Result<Void, Problem>?
  /// Set once the client has gone, the server is stopping, the token has ended, or others need the
  /// memory. The upload then reads no more of the body, and does not wait for room.
  private var stopReason: Problem?
  /// Set once the token has expired or is revoked. Even what has arrived is then published no more.
  private var tokenProblem: Problem?
  /// Whether a refusal still has to fail the subject.
  private var mustFailSubject: Bool
  private var permit: StreamPermit

  init(_ request: Request, port: BrokerPort, pool: MemoryPool, limits: Limits)
    throws
  {
    self.request = request
    self.port = port
    options = try UploadOptions(request)
    memory = UploadMemory(from: pool, on: port.loop)
    mustFailSubject = options.failsSubjectOnAbort
    reader = UploadReader(
      options.format, encoding: try request.bodyEncoding(),
      skipsBadInput: options.skipsBadInput, limits: limits)
    permit = try StreamPermit(for: request.grant, on: port)
  }

  deinit { permit.release() }

  /// - Parameter isUpToDate: Whether this server knows the subject as it is. A node of a cluster may
  ///   not yet know that a completed one was deleted.
  func start(isUpToDate: Bool) {
    if isUpToDate, port.subjects.directory.status(of: options.subject)?.ending != nil {
      return refuse(Refusal.completed.problem)
    }
    request.exchange.onInterruption = { [self] interruption in
      // A shutdown is not the producer's failure.
      if interruption == .shutdown { mustFailSubject = false }
      if interruption != .halfClose { stop(because: .shuttingDown) }
    }
    permit.watch(request.grant, on: port) { [weak self] in
      self?.tokenProblem = $0
      self?.stop(because: $0)
    }
    request.exchange.streamBody(to: receive)
  }

  private func stop(because reason: Problem) {
    stopReason = reason
    if let submission {
      port.subjects.withdraw(submission)
    } else if memory.isWaiting {
      refuse(reason)
    } else if !hasUnreadInput {
      proceed()
    }
  }

  private func receive(_ piece: ArraySlice<UInt8>, isLast: Bool) {
    reader.append(piece, isLast: isLast)
    readValues(afterPieceOf: piece.count)
  }

  private func readValues(afterPieceOf pieceSize: Int = 0) {
    var values = ValueBatch()
    hasUnreadInput = false
    do {
      let progress = try reader.read(into: &values, requiring: port.types.type(of: options.subject))
      hasUnreadInput = progress == .hasMore
      if progress == .finished { bodyResult = .success(()) }
    } catch {
      bodyResult = .failure(error.problem)
    }
    memory.didRead(pieceOf: pieceSize, values: values, lineSize: reader.footprint)
    pending.replace(with: consume values)
    proceed()
  }

  /// Takes the next step: submits values, reads on, or answers.
  private func proceed() {
    if let tokenProblem, !committed.didEndSubject { return refuse(tokenProblem) }
    if let values = pending.nextOffer() {
      var change = Change(to: options.subject, values: values)
      change.isDivisible = true
      change.isUnsigned = true
      return submit(change)
    }
    // The values are freed now, because the producer may be silent for a long time.
    pending.replace(with: ValueBatch())
    switch bodyResult {
    case nil:
      if let stopReason, !hasUnreadInput { return refuse(stopReason) }
      request.exchange.isBodyPaused = true
      memory.makeRoom(onStall: { [self] in stop(because: .tooSlowForMemory) }, then: readOn)
      if memory.isWaiting { request.exchange.readsAhead = false }
    case .failure(let problem):
      refuse(problem)
    case .success where options.finishesSubject && !committed.didEndSubject:
      submit(Change(to: options.subject, ending: .finished))
    case .success:
      respond()
    }
  }

  private func readOn() {
    request.exchange.readsAhead = true
    guard hasUnreadInput else {
      request.exchange.isBodyPaused = false
      return
    }
    // A little input can decompress to a lot without a value in it, so other work gets a turn first.
    Timer(on: port.loop) { [self] in readValues() }.set(after: .zero)
  }

  private func submit(_ change: Change) {
    do { try request.grant.claim(CollectionOfOne(options.subject), on: port) } catch {
      return refuse(error.problem)
    }
    memory.willSubmit()
    request.exchange.isBodyPaused = true
    let offered = change.values.count
    submission = port.subjects.submit(change, wait: stopReason == nil ? nil : .zero) {
      [self] outcome in
      submission = nil
      if case .failure = outcome { request.grant.releaseUnused([options.subject], on: port) }
      switch outcome {
      case .success(let receipt):
        pending.didCommit(receipt.count, of: offered)
        committed.add(receipt)
        proceed()
      case .failure(.needsSignature):
        mustFailSubject = false
        refuse(.uploadCannotBeSigned)
      case .failure(let refusal):
        refuse(refusal.isForLackOfRoom ? stopReason ?? .shuttingDown : refusal.problem)
      }
    }
    guard submission?.hadToWait == true else { return }
    memory.didBlock { [self] in stop(because: .shortOfMemory) }
  }

  private func respond() {
    memory.release()
    permit.release()
    var reply: JSON.Object = ["id": JSON(textOf: committed.lastID), "count": JSON(committed.count)]
    if options.skipsBadInput { reply["skipped"] = JSON(reader.skipped) }
    request.respond(.object(reply))
  }

  private func refuse(_ problem: Problem) {
    memory.release()
    permit.release()
    var problem = problem
    problem.members["count"] = JSON(committed.count)
    guard mustFailSubject, (try? request.grant.claim([options.subject], on: port)) != nil else {
      return request.refuse(problem)
    }
    mustFailSubject = false
    request.exchange.onInterruption = nil
    request.exchange.isBodyPaused = true
    let error: JSON = ["code": "aborted", "message": "The upload did not end cleanly."]
    port.subjects.submit(Change(to: options.subject, ending: .failed(error: error.encoded))) {
      [request, problem, port, subject = options.subject] _ in
      request.grant.releaseUnused([subject], on: port)
      request.refuse(problem)
    }
  }
}

/// The values that have been read from the body and are not yet committed.
///
/// A subject that is nearly full takes only part of an offer. Offers then shrink, so that the whole
/// remainder is not copied for each attempt, and they grow again as the subject takes more.
private struct PendingValues {
  private static let minOfferSize = 64

  private var values = ValueBatch()
  /// The index of the first value that is not committed.
  private var start = 0
  private var offerSize = Int.max

  mutating func replace(with values: consuming ValueBatch) {
    self.values = values
    start = 0
  }

  /// The values to submit next, or `nil` if all are committed.
  func nextOffer() -> ValueBatch? {
    guard start < values.count else { return nil }
    return values.part(at: start..<start + min(offerSize, values.count - start))
  }

  mutating func didCommit(_ count: Int, of offered: Int) {
    start += count
    offerSize =
      count < offered ? max(Self.minOfferSize, 2 * count) : offerSize.saturatingMultiplied(by: 2)
  }
}

/// What an upload has committed so far.
private struct CommittedValues {
  private(set) var count = 0
  private(set) var lastID: Position?
  private(set) var didEndSubject = false

  mutating func add(_ receipt: Receipt) {
    count += receipt.count
    if receipt.count > 0 { lastID = receipt.position }
    didEndSubject = receipt.didEnd
  }
}
