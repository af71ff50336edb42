package import Signals

/// Makes HTTP requests for the runs of one loop: over the network, or from a simulation's script.
package protocol Outbound: AnyObject {
  /// Follows redirects. `handler` is called later, on the loop, and never after `cancel` or an ending.
  func send(
    _ request: OutboundRequest, handler: @escaping (OutboundEvent) -> Void
  ) -> any OutboundCall
}

package typealias OutboundHeader = (name: String, value: String)

package struct OutboundRequest: Sendable {
  package var url: String
  package var method = "GET"
  /// They may be secret, so a redirect to another origin drops them.
  package var headers: [OutboundHeader] = []
  /// Sent to any origin, unless `headers` has one of the same name.
  package var defaultHeaders: [OutboundHeader] = []
  package var body: [UInt8]?
  /// Whether the reply is an event stream, which has no end to wait for.
  package var isStream = false

  package init(url: String) { self.url = url }
}

package enum OutboundEvent: Sendable {
  /// The names are in lower case.
  case head(status: Int, headers: [OutboundHeader])
  case body([UInt8])
  case end
  /// An ending by a fault of the network, which another attempt may not meet.
  case interruption(StreamError)
  /// An ending that another attempt would meet too, or whatever a simulation says.
  case failure(StreamError)
}

package protocol OutboundCall: AnyObject {
  /// While this is set, the reply is not read, and in time the remote server has to wait.
  var isPaused: Bool { get set }
  /// Aborts the request.
  func cancel()
}
