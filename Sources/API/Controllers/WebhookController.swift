import Bodies
import Broker
import Core
import HTTP
import JSON
import Secrets

/// Takes the publishes to subjects that have `verify`, for which a signature stands in for a token.
///
/// Until the signature is found to be right, nothing else about the request is looked at.
final class WebhookController {
  /// Checking a larger body would hold up the loop, so that is done on `bodyLoop`.
  private static let maxInlineBody = 256 << 10

  private let port: BrokerPort
  private let limits: Limits
  private let bodies: BodyReceiver
  private let publishing: PublishController
  private let bodyLoop: Mailbox
  private let refusals: Gauge

  init(
    port: BrokerPort, bodies: BodyReceiver, publishing: PublishController, bodyLoop: Mailbox,
    refusals: Gauge
  ) {
    self.port = port
    self.bodies = bodies
    self.publishing = publishing
    self.bodyLoop = bodyLoop
    self.refusals = refusals
    limits = port.broker.limits
  }

  /// - Parameter setting: The `verify` that binds the subject.
  func receive(_ request: Request, verifiedBy setting: [UInt8]) throws {
    // What the head alone rules out is refused before the body takes any memory.
    let check = try makeCheck(of: request, by: setting)
    bodies.read(request, limit: limits.body) { [self] body in
      request.attempt {
        // The setting may have changed while the body was on its way.
        let current = request.verification(on: port) ?? setting
        run(
          current == setting ? check : try makeCheck(of: request, by: current), on: body,
          for: request)
      }
    }
  }

  func refuseUpload(_ request: Request, verifiedBy _: [UInt8]) throws {
    throw Problem.uploadCannotBeSigned
  }

  private func makeCheck(of request: Request, by setting: [UInt8]) throws(Problem) -> WebhookCheck {
    guard let verification = Verification(stored: setting) else { throw .cannotVerify }
    let signature: WebhookSignature
    do {
      signature = try verification.signature(in: request.head.headers, at: port.loop.date)
    } catch {
      refusals.add(1)
      throw Problem(error)
    }
    guard !verification.keys(in: port.broker.secrets).isEmpty else { throw .cannotVerify }
    return WebhookCheck(
      verification: verification, signature: signature, secrets: port.broker.secrets,
      encoding: try? request.bodyEncoding(), limits: limits)
  }

  private func run(_ check: WebhookCheck, on body: Body, for request: Request) {
    guard body.bytes.count > Self.maxInlineBody || request.contentEncoding != nil else {
      return act(on: check.verdict(on: body.bytes), body: body, for: request)
    }
    let finish = LoopBound(
      { [self] (verdict: WebhookCheck.Verdict) in
        request.exchange.runDeferred { self.act(on: verdict, body: body, for: request) }
      }, on: port.loop)
    bodyLoop.post { [bytes = body.bytes] in
      let verdict = check.verdict(on: bytes)
      finish.send { $0(verdict) }
    }
  }

  private func act(on verdict: WebhookCheck.Verdict, body: Body, for request: Request) {
    switch verdict {
    case .wrongSignature:
      refusals.add(1)
      request.refuse(.wrongSignature)
    case .challenge(let challenge):
      request.respond(["challenge": challenge])
    case .publish(let key):
      do {
        return try publishing.publish(signed: body, key: key, for: request)
      } catch {
        request.refuse(error)
      }
    }
    body.lease?.release()
  }
}
