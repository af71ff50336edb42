/// Makes HTTP requests for the runs of one loop: over the network, or from a simulation's script.
package protocol Outbound: AnyObject {
  /// Follows redirects. `handler` is called later, on the loop, and never after `cancel` or an ending.
  func send(
    _ request: OutboundRequest, handler: @escaping (OutboundEvent) -> Void
  ) -> any OutboundCall
}

package struct OutboundRequest: Sendable {
  package var url: String
  package var method = "GET"
  package var headers: [(name: String, value: String)] = []
  package var body: [UInt8]?
  /// Whether the reply is an event stream, which has no end to wait for.
  package var isStream = false

  package init(url: String) { self.url = url }
}

package enum OutboundEvent: Sendable {
  /// The names are in lower case.
  case head(status: Int, headers: [(name: String, value: String)])
  case body([UInt8])
  case end
  /// `network` or `forbidden_host`, or whatever a simulation says.
  case failure(StreamError)
}

package protocol OutboundCall: AnyObject {
  /// While this is set, the reply is not read, and in time the remote server has to wait.
  var isPaused: Bool { get set }
  /// Aborts the request.
  func cancel()
}
