import Streams

/// Tells a stage when demand last came back to it.
///
/// An input may have had its ending ready long ago, behind values that waited for demand. What the
/// stage subscribes to next then begins when the demand came, as it does in Combine.
struct DemandHistory {
  private var isLacking = false
  private var lastReturn = EventOrder(sequence: 0)

  mutating func note(_ demand: Bool, in context: Context) {
    if isLacking { lastReturn = context.order }
    isLacking = !demand
  }

  /// The event with which the stage has been free to go on after an ending.
  func event(after ending: EventOrder) -> EventOrder { max(ending, lastReturn) }

  mutating func transfer(_ archive: Archive) {
    guard archive.version >= 2 else { return }
    archive.transfer(&isLacking)
    archive.transfer(&lastReturn)
  }
}
