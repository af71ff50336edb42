import Core

/// What a cursor needs only to read from the store, to feed a run or for an unusual option.
/// Without those it is one `nil`.
struct CursorRareState {
  private final class Box {
    var locator: Locator?
    var loader: PageLoader?
    var durability: Cursor.Durability?
    var earliestDate: Timestamp?
    var pageAhead: Page?
    var buffer: Int?
  }

  private var box: Box?

  var locator: Locator? {
    get { box?.locator }
    set { box(toHold: newValue)?.locator = newValue }
  }

  var loader: PageLoader? {
    get { box?.loader }
    set { box(toHold: newValue)?.loader = newValue }
  }

  var durability: Cursor.Durability? {
    get { box?.durability }
    set { box(toHold: newValue)?.durability = newValue }
  }

  /// Values are passed over until one of this date or later has come.
  var earliestDate: Timestamp? {
    get { box?.earliestDate }
    set { box(toHold: newValue)?.earliestDate = newValue }
  }

  /// The page from which a run takes its values, one at a time.
  var pageAhead: Page? {
    get { box?.pageAhead }
    set { box(toHold: newValue)?.pageAhead = newValue }
  }

  /// How many values may wait while there is no demand, if its subscriber has set a limit.
  var buffer: Int? {
    get { box?.buffer }
    set { box(toHold: newValue)?.buffer = newValue }
  }

  private mutating func box<Value>(toHold value: Value?) -> Box? {
    if box == nil, value != nil { box = Box() }
    return box
  }
}

extension Cursor {
  /// What ties the cursor of a durable reader to its hold.
  struct Durability {
    let reader: DurableReader
    let hold: Guarded<RetentionHold>
    /// Whether the reader knows that the hold is to move with its next commit.
    var isNoted = false

    init?(of reader: DurableReader?, hold: Guarded<RetentionHold>?) {
      guard let reader, let hold else { return nil }
      self.reader = reader
      self.hold = hold
    }
  }
}
