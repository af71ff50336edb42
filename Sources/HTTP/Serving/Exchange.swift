import Core

/// One request and its response. Once the client has gone, answering it does nothing.
package final class Exchange {
  package enum Interruption: Int {
    /// The client has sent all of its request and closed its side. It may or may not be listening.
    case halfClose
    /// The connection has failed or has been answered with a fault, so no answer can be given.
    case abandoned
    case shutdown
  }

  enum BodyUse {
    /// Nobody has asked for the body, or all of it has been handed over.
    case none
    case collect(limit: Int, then: (ArraySlice<UInt8>) -> Void)
    case stream((ArraySlice<UInt8>, _ isLast: Bool) -> Void)
  }

  package let head: RequestHead
  /// Added to whichever response is given.
  package var headers: Headers?
  /// Tells a handler that is waiting, once for each kind, why it might want to stop.
  package var onInterruption: ((Interruption) -> Void)?

  /// While this is set, a streamed body is not handed over, and soon not read either.
  package var isBodyPaused = false {
    didSet { if !isBodyPaused { connection?.bodyWasRequested() } }
  }

  /// `nil` once answered or abandoned.
  private(set) var connection: Connection?
  var body: BodyDecoder
  private(set) var bodyUse = BodyUse.none
  /// Whether the client holds its body back until it is told to go on.
  var awaitsContinue: Bool
  /// A bit for each that the handler has been told of.
  private var interruptions = 0
  private var gathered: ArraySlice<UInt8>?

  init(_ head: RequestHead, on connection: Connection) {
    self.head = head
    self.connection = connection
    body = BodyDecoder(head.framing)
    awaitsContinue = head.expectsContinue
  }

  package var isShuttingDown: Bool { connection?.isShuttingDown ?? false }
  /// Whether its connection is one more than the server allows.
  package var isOverLimit: Bool { connection?.isOverLimit ?? false }

  /// The whole body, if it has arrived and is within the limit, as a small one usually has.
  package func takeBody(limit: Int) -> ArraySlice<UInt8>? {
    guard case .length(let length) = head.framing, length <= limit, !body.isAtEnd,
      let connection, connection.input.count >= length
    else { return nil }
    (body, awaitsContinue) = (BodyDecoder(.length(0)), false)
    return connection.input.take(upTo: length)
  }

  /// Reads the whole body. One over the limit is refused as soon as that is known.
  package func readBody(limit: Int, then completion: @escaping (ArraySlice<UInt8>) -> Void) {
    if case .length(let length) = head.framing, length > limit {
      connection?.fail(.bodyTooLarge(limit: limit))
      return
    }
    bodyUse = .collect(limit: limit, then: completion)
    connection?.bodyWasRequested()
  }

  /// Hands over the body as it arrives, with no limit on its size or its pauses.
  package func streamBody(to receiver: @escaping (ArraySlice<UInt8>, _ isLast: Bool) -> Void) {
    bodyUse = .stream(receiver)
    connection?.bodyWasRequested()
  }

  /// For a handler that begins late: the connection then attends to what has happened meanwhile.
  package func handleLate(_ handler: () -> Void) {
    let connection = connection
    handler()
    connection?.advance()
  }

  package func respond(_ response: Response) { connection?.respond(response, to: self) }

  /// Begins a response of unknown length, which ends with its connection. Its head is sent with
  /// the first flush. Returns `nil` if there is nobody to send to, or no body is wanted.
  package func beginStream(_ response: Response) -> ResponseStream? {
    connection?.beginStream(response, to: self)
  }

  var wantsBody: Bool { if case .none = bodyUse { false } else { !isBodyPaused } }

  /// Takes what the input has of the body, so that many small chunks are handed over as one piece.
  func gatherBody(from input: inout InputBuffer) throws(HTTPFault) {
    while case .piece(let piece) = try body.decode(&input) {
      if case .collect(let limit, _) = bodyUse, (gathered?.count ?? 0) + piece.count > limit {
        throw .bodyTooLarge(limit: limit)
      }
      if gathered == nil { gathered = piece } else { gathered? += piece }
    }
  }

  /// Gives the handler what it is due of the gathered body. Returns whether that was anything.
  @discardableResult
  func deliverBody() -> Bool {
    let (use, piece, isLast) = (bodyUse, gathered ?? [], body.isAtEnd)
    switch use {
    case .collect(_, let completion) where isLast:
      (bodyUse, gathered) = (.none, nil)
      completion(piece)
    case .stream(let receiver) where isLast || !piece.isEmpty:
      (bodyUse, gathered) = (isLast ? .none : use, nil)
      receiver(piece, isLast)
    default:
      return false
    }
    return true
  }

  /// Lets go of everything that could keep this alive.
  func detach() {
    connection = nil
    bodyUse = .none
    onInterruption = nil
  }

  /// Returns whether the handler was told.
  func interrupt(_ interruption: Interruption) -> Bool {
    guard let onInterruption, interruptions & 1 << interruption.rawValue == 0 else { return false }
    interruptions |= 1 << interruption.rawValue
    onInterruption(interruption)
    return true
  }
}
