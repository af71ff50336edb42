package import Core

/// One request and its response, whichever protocol carries them.
///
/// A `Responder` is given an exchange as soon as the request's head has arrived. It may ask for the
/// body in one of three ways, and it answers once, with `respond`, `beginReply` or `beginStream`, at
/// once or later. It need not read the body first.
///
/// An exchange belongs to the loop of its connection. Once it has been answered, or its client has
/// gone, it releases the closures that it was given, and its methods do nothing. A handler therefore
/// never has to check whether the client is still there.
package protocol Exchange: AnyObject {
  var head: RequestHead { get }

  /// Headers that are added to whichever response is given, including the protocol's own refusals.
  var responseHeaders: Headers? { get set }

  /// Tells a handler that is waiting why it might want to stop. Each handler that is set here is
  /// given each reason at most once.
  var onInterruption: ((ExchangeInterruption) -> Void)? { get set }

  /// Whether the server is stopping.
  var isShuttingDown: Bool { get }

  /// Whether the request's connection was opened when the server had as many as it allows.
  var isOverConnectionLimit: Bool { get }

  /// The address that the connection comes from, which may be a proxy's.
  var peerAddress: IPAddress { get }

  /// The size of the body, if the request states it.
  var bodyLength: Int? { get }

  /// While this is true, `streamBody` delivers nothing, and in time the client has to wait.
  var isBodyPaused: Bool { get set }

  /// Whether a little input is still buffered while the body is paused. The default is true. If not, the
  /// pause takes no memory, but a client that leaves is noticed only afterwards.
  var readsAhead: Bool { get set }

  /// Returns the whole body if it has already arrived and is within the limit, as a small one usually
  /// has. This saves the closure that `readBody` needs. After `nil`, the body is still unread.
  func takeBody(limit: Int) -> ArraySlice<UInt8>?

  /// Calls `completion` with the whole body. If the body is over the limit, or stalls, the exchange
  /// refuses the request itself and never calls `completion`.
  func readBody(limit: Int, then completion: @escaping (ArraySlice<UInt8>) -> Void)

  /// Delivers the body piece by piece as it arrives, with no limit on its size or on its pauses.
  func streamBody(to receiver: @escaping (ArraySlice<UInt8>, _ isLast: Bool) -> Void)

  /// Runs a handler that could not start during `Responder.handle`, and then tells that handler of
  /// any interruption that came in the meantime.
  func runDeferred(_ handler: () -> Void)

  /// Answers with a whole response.
  func respond(_ response: Response)

  /// Answers with a response whose body is too large to be held, and so is written as the client takes
  /// it. Unlike a stream, it goes on after a half-close and during a shutdown, and other requests may
  /// follow it. `length` is the size of the body, if that is known. Returns `nil` as `beginStream` does.
  func beginReply(_ response: Response, length: Int?) -> (any ResponseStream)?

  /// Answers with a response whose body is written as it happens. The head is sent with the stream's
  /// first flush. Returns `nil` if the client has gone, or if the request is `HEAD` and so is now
  /// fully answered.
  func beginStream(_ response: Response) -> (any ResponseStream)?
}

/// Why a handler that has not yet answered might want to stop waiting.
package enum ExchangeInterruption: Int {
  /// The client has sent its whole request and closed its side. It may or may not still be reading.
  case halfClose
  /// No answer can be given, because the connection has failed or the protocol has refused the request.
  case abandoned
  /// The server is stopping.
  case shutdown
}
