import Access
import Broker
import Core
import HTTP
import Log
import Subjects
import Users

/// Submits a request's change to a subject, and answers the request with the outcome.
final class ChangeSubmitter {
  private let port: BrokerPort
  /// The body of the last receipt. Its storage is reused for the next, which saves an allocation.
  private var receiptText: [UInt8] = []

  init(port: BrokerPort) { self.port = port }

  /// Answers once the change is committed or refused. A success is answered with a receipt, unless
  /// `respond` is given.
  ///
  /// A change that is waiting for room is withdrawn when its token expires or is revoked, and also
  /// when its client leaves, since that client does not expect it to happen later. So is one whose
  /// `lease` holds memory that others wait for.
  func submit(
    _ change: consuming Change, for request: Request, wait: Interval? = nil,
    holding lease: MemoryLease? = nil, then respond: (() -> Void)? = nil
  ) {
    // Whoever has a token also has a client.
    if request.grant.client != nil, let problem = obstacle(to: change.subject, for: request.grant) {
      return request.refuse(problem)
    }
    let wait = request.grant.shortening(wait, on: port.loop)
    let submission = port.subjects.submit(consume change, wait: wait) { [self] outcome in
      lease?.release()
      switch outcome {
      case .success(let receipt):
        if let respond { respond() } else { request.respond(response(to: receipt)) }
      case .failure(let refusal): refuse(request, because: refusal)
      }
    }
    if submission.hadToWait || submission.mayWaitLater {
      watch(submission, of: request, holding: lease)
    }
  }

  private func obstacle(to subject: Name, for grant: Grant) -> Problem? {
    // The token was valid when the head arrived, but the body may have come long after that.
    if let problem = grant.tokenProblem(on: port) { return problem }
    do { try grant.claim(CollectionOfOne(subject), on: port) } catch { return error.problem }
    return nil
  }

  private func refuse(_ request: Request, because refusal: Refusal) {
    if let subject = try? request.name() { request.grant.releaseUnused([subject], on: port) }
    if refusal.isForLackOfRoom {
      let reason =
        request.exchange.isShuttingDown ? .shuttingDown : request.grant.tokenProblem(on: port)
      return request.refuse(reason ?? refusal.problem)
    }
    let beganToVerify = refusal == .needsSignature && request.isSigned(on: port)
    request.refuse(beganToVerify ? .beganToVerify : refusal.problem)
  }

  private func watch(_ submission: Submission, of request: Request, holding lease: MemoryLease?) {
    lease?.onStall = { [port] in port.subjects.withdraw(submission) }
    // A small body has no lease, and is counted only now. The exchange drops the charge when it ends.
    let charge = MemoryCharge(
      of: lease == nil ? submission.change.values.footprint : 0,
      to: port.broker.subjects.memory[.bodies])
    let revocation = request.grant.token.flatMap { [port] _ in
      request.grant.onRevocation(on: port) { port.subjects.withdraw(submission) }
    }
    request.exchange.onInterruption = { [port] _ in
      withExtendedLifetime((charge, revocation)) { port.subjects.withdraw(submission) }
    }
  }

  /// The JSON is written by hand, because it answers every publish.
  private func response(to receipt: Receipt) -> Response {
    receiptText.removeAll(keepingCapacity: true)
    receiptText.append(atMost: Position.maxLength + 2 * ByteWriter.maxNumberLength) { text in
      text.write(ascii: #"{"id":""#)
      text.write(receipt.position)
      text.write(ascii: #"","count":"#)
      text.write(number: UInt64(receipt.count))
      text.write(ascii: "}\n")
    }
    return Response(contentType: "application/json", body: receiptText)
  }
}
