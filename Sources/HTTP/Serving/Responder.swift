/// The application behind the connections of one loop. It is called only on that loop.
package protocol Responder: AnyObject {
  /// The headers that every response has, besides `Date`.
  var commonHeaders: Headers { get }

  /// Handles a request whose head has arrived. The exchange must be answered, now or later.
  func handle(_ exchange: any Exchange)

  /// The response to a request that the protocol itself refuses.
  func response(to error: HTTPError) -> Response
}
