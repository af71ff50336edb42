import Broker
import Core
import HTTP
import Secrets
import Subjects

extension Request {
  /// The setting `verify` that binds the subject in the path, as far as this server knows.
  func verification(on port: BrokerPort) -> [UInt8]? {
    guard port.broker.subjects.mayVerify, let name = try? name() else { return nil }
    return port.broker.subjects.verification(for: name)
  }

  /// Whether it has the header of a scheme that always uses the same one.
  var hasWellKnownSignature: Bool {
    head[header: "x-hub-signature-256"] != nil || head[header: "stripe-signature"] != nil
      || head[header: "x-slack-signature"] != nil || head[header: "webhook-signature"] != nil
  }

  /// Whether it has a signature of the kind that its subject asks for, right or wrong.
  func isSigned(on port: BrokerPort) -> Bool {
    let verification = verification(on: port).flatMap(Verification.init(stored:))
    return (try? verification?.signature(in: head.headers, at: port.loop.date)) != nil
  }
}
