import CNATS

/// A copy of what libnats received.
struct Message: Sendable {
  let subject: String
  let reply: String?
  let body: [UInt8]
  /// Set on what the server sends by itself: "100" for a heartbeat, "503" if nobody listens.
  let status: String?
  /// Where a consumer waits to be told that it may go on.
  let stalledAt: String?

  init(_ message: OpaquePointer) {
    func header(_ name: String) -> String? {
      var value: UnsafePointer<CChar>?
      return natsMsgHeader_Get(message, name, &value) == NATS_OK
        ? value.map(String.init(cString:)) : nil
    }
    subject = String(cString: natsMsg_GetSubject(message))
    reply = natsMsg_GetReply(message).map(String.init(cString:))
    body = Array(
      UnsafeRawBufferPointer(
        start: natsMsg_GetData(message), count: Int(natsMsg_GetDataLength(message))))
    (status, stalledAt) =
      body.isEmpty ? (header("Status"), header("Nats-Consumer-Stalled")) : (nil, nil)
  }
}
