package import Secrets
package import Signals

/// Makes HTTP requests for the runs of one loop: over the network, or from a simulation's script.
package protocol Outbound: AnyObject {
  /// Starts a request, and follows redirects. `handler` is called later, on the loop, and never
  /// after `cancel` or after an event that ends the call.
  func send(
    _ request: OutboundRequest, handler: @escaping (OutboundEvent) -> Void
  ) -> any OutboundCall

  /// Whether a request to this URL would be made.
  func allows(_ url: String) -> Bool
}

package typealias OutboundHeader = (name: String, value: String)

/// An HTTP request that an `http` or `sse` source makes.
package struct OutboundRequest: Sendable {
  package var url: String
  package var method = "GET"
  /// These may hold secrets, so a redirect to another origin drops them.
  package var headers: [OutboundHeader] = []
  /// If set, `SecretResolver` puts its value in `url`, which no error may then quote.
  package var secretURL: SecretReference?
  /// `SecretResolver` adds these to `headers`.
  package var secretHeaders: [(name: String, reference: SecretReference)] = []
  /// Sent to any origin, unless `headers` has one of the same name.
  package var defaultHeaders: [OutboundHeader] = []
  package var body: [UInt8]?
  /// Whether the reply is an event stream, which has no end to wait for.
  package var isStream = false
  /// If not, a redirect is a reply like any other.
  package var followsRedirects = true

  package init(url: String) { self.url = url }
}

/// A part of a reply. A call has a head, any number of body pieces, and then one of the three
/// endings. It may be interrupted or fail at any point.
package enum OutboundEvent: Sendable {
  /// The names are in lower case.
  case head(status: Int, headers: [OutboundHeader])
  case body([UInt8])
  case end
  /// The call ended with a network fault, so another attempt may succeed.
  case interruption(StreamError)
  /// The call failed in a way that another attempt would too. A simulation's failures are all of
  /// this kind.
  case failure(StreamError)
}

/// A request in flight.
package protocol OutboundCall: AnyObject {
  /// While this is set the reply is not read, so that TCP's flow control slows the remote server.
  var isPaused: Bool { get set }
  /// Aborts the request.
  func cancel()
}
