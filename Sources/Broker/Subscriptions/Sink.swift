/// Where a subscription's events go: in the server, a connection.
package protocol Sink: AnyObject {
  /// Whether it can take more. Once it can again, it calls the subscription's `resume`.
  var isWritable: Bool { get }

  func send(_ batch: Batch)
  /// `id` is `nil` for an event that does not move the stream on. Nothing follows a completion.
  func send(_ event: ControlEvent, from stream: StreamName, id: EventID?)
  /// No more is coming for now.
  func flush()
}
