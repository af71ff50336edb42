import CNATS
import Core

/// A connection to NATS, which libnats keeps up. It lasts as long as the process, and all that it has
/// to tell comes on its loop.
final class Connection {
  enum Event {
    case connected, disconnected, closed
    /// Told once for each permission, however often NATS refuses.
    case denied(MissingPermission)
  }

  private final class Route: Sendable {
    let connection: LoopBound<Connection>

    init(_ connection: LoopBound<Connection>) { self.connection = connection }
  }

  private static let requestTimeout = Interval.seconds(2)

  let loop: Loop
  var onEvent: (Event) -> Void = { _ in }

  private var options, handle: OpaquePointer?
  private let inbox = "_INBOX.weir-\(UInt64.random(in: 0 ... .max))"
  private var replies: Listener?
  private var lastToken = 0
  private var missingPermissions: Set<MissingPermission> = []
  private var waiting: [String: (timer: Timer, receive: (Message?) -> Bool)] = [:]

  init(_ settings: NATSOptions, on loop: Loop) throws(NATSError) {
    self.loop = loop
    nats_Open(0)  // Its locks would spin, against threads that may need the same core.
    natsOptions_Create(&options)
    try settings.apply(to: options)
    let route = Unmanaged.passRetained(Route(LoopBound(self, on: loop))).toOpaque()
    natsOptions_SetReconnectedCB(options, { Connection.tell(.connected, by: $1) }, route)
    natsOptions_SetDisconnectedCB(options, { Connection.tell(.disconnected, by: $1) }, route)
    natsOptions_SetClosedCB(options, { Connection.tell(.closed, by: $1) }, route)
    natsOptions_SetErrorHandler(options, { Connection.tell(error: $2, by: $3) }, route)
  }

  var isConnected: Bool {
    handle != nil && natsConnection_Status(handle) == NATS_CONN_STATUS_CONNECTED
  }
  var maxPayload: Int { Int(natsConnection_GetMaxPayload(handle)) }
  /// The size of the messages that something large is cut into. Larger ones would hold up the journal.
  var partSize: Int { min(512 << 10, max(1, maxPayload)) }

  /// For the first time only. It holds the loop up for as long as it takes.
  func connect() throws(NATSError) {
    let status = natsConnection_Connect(&handle, options)
    guard status == NATS_OK else { throw NATSError(status) }
    replies = listen(to: "\(inbox).reply.*") { [unowned self] in deliver($0, to: $0.subject) }
  }

  func newInbox(for purpose: String) -> String {
    lastToken += 1
    return "\(inbox).\(purpose).\(lastToken)"
  }

  func listen(to subject: String, receive: @escaping (Message) -> Void) -> Listener {
    Listener(to: subject, on: handle, loop: loop, receive: receive)
  }

  /// Nothing is kept for later: whoever needs a message to arrive waits for its reply.
  @discardableResult
  func publish(
    _ body: [UInt8], to subject: String, reply: String? = nil,

  ) -> Bool {
    guard isConnected else { return false }
    let status =
      reply.map { natsConnection_PublishRequest(handle, subject, $0, body, Int32(body.count)) }
      ?? natsConnection_Publish(handle, subject, body, Int32(body.count))
    return status == NATS_OK
  }

  /// `receive` gets each reply later, and `nil` when time is up, for as long as it returns `true`.
  func request(
    _ body: [UInt8], to subject: String,
    receive: @escaping (Message?) -> Bool
  ) {
    let reply = newInbox(for: "reply")
    let timer = Timer(on: loop) { [unowned self] in deliver(nil, to: reply) }
    waiting[reply] = (timer, receive)
    timer.set(
      after: publish(body, to: subject, reply: reply) ? Self.requestTimeout : .zero)
  }

  private func deliver(_ message: Message?, to reply: String) {
    guard let (timer, receive) = waiting[reply], !receive(message) || message == nil else { return }
    timer.cancel()
    waiting[reply] = nil
  }

  private func report(_ event: Event) {
    if case .denied(let permission) = event, !missingPermissions.insert(permission).inserted {
      return
    }
    onEvent(event)
  }

  /// Other errors are dropped, since what they spoil fails or times out in its own place.
  private static func tell(error status: natsStatus, by route: UnsafeMutableRawPointer?) {
    // The thread's last error is this one, whereas the connection's may be a later one by now.
    guard status == NATS_NOT_PERMITTED, let text = nats_GetLastError(nil),
      let permission = MissingPermission(serverError: String(cString: text))
    else { return }
    tell(.denied(permission), by: route)
  }

  private static func tell(_ event: Event, by route: UnsafeMutableRawPointer?) {
    guard let route else { return }
    Unmanaged<Route>.fromOpaque(route).takeUnretainedValue().connection.send { $0.report(event) }
  }
}
