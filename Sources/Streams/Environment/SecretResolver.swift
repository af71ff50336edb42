package import Core
package import Secrets
import Signals

/// Puts the values of secrets into each request as it is sent.
///
/// A run holds only the references. So neither its expressions nor its snapshots can reach a value,
/// and a stream that reconnects uses the newest.
package final class SecretResolver: Outbound {
  /// A call that fails without being made.
  private final class RefusedCall: OutboundCall {
    var isPaused = false
    private let timer: Timer

    init(on loop: Loop, report: @escaping () -> Void) {
      timer = Timer(on: loop, action: report)
      timer.set(after: .zero)
    }

    func cancel() { timer.cancel() }
  }

  private let next: any Outbound
  private let store: SecretStore
  private let loop: Loop

  package init(before next: any Outbound, store: SecretStore, on loop: Loop) {
    self.next = next
    self.store = store
    self.loop = loop
  }

  package func allows(_ url: String) -> Bool { next.allows(url) }

  package func send(
    _ request: OutboundRequest, handler: @escaping (OutboundEvent) -> Void
  ) -> any OutboundCall {
    var request = request
    do throws(SecretError) {
      if let url = request.secretURL { request.url = try store.value(for: .init(url, as: .url)) }
      for (name, reference) in request.secretHeaders {
        request.headers.append((name, try store.value(for: .init(reference, as: .header))))
      }
    } catch {
      let failure = StreamError(code: "network", message: error.message)
      return RefusedCall(on: loop) { handler(.failure(failure)) }
    }
    return next.send(request, handler: handler)
  }
}
