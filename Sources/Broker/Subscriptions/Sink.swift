package import Signals

/// Where a subscription's events go: in the server, a connection.
package protocol Sink: AnyObject {
  /// Whether it can take more. Once it can again, it calls the subscription's `resume`.
  var isWritable: Bool { get }

  func send(_ batch: Batch)
  /// `id` is `nil` for an event that does not move the stream on. Nothing follows a completion.
  func send(_ signal: Signal, from stream: StreamName, id: EventID?)

  /// One of many streams has completed, and the others go on.
  func send(end completion: Completion, of stream: StreamName, id: EventID)

  /// What a stage of a traced run emitted. `suppressed` counts those before it that were dropped
  /// because the sink was full.
  func send(trace event: TimelineEvent, ofStage pointer: String, suppressed: Int)
  /// No more is coming for now.
  func flush()
}
