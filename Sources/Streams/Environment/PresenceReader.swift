package import Signals

/// Tells who is present at a subject, and then who joins and leaves.
package protocol PresenceReader: AnyObject {
  /// Returns at most `limit` events. After fewer, the reader's `wake` is called when there may be more.
  /// Throws if the subject does not have the setting `presence`.
  func next(limit: Int) throws(StreamError) -> [PresenceEvent]

  /// Must be called, and may be called again.
  func cancel()
}
