/// What a cursor needs only to read from the store or to feed a run. Without those it is one `nil`.
struct CursorAids {
  private final class Box {
    var locator: Locator?
    var loader: PageLoader?
    var escrow: Escrow?
    var held: Int?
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

  var escrow: Escrow? {
    get { box?.escrow }
    set { box(toHold: newValue)?.escrow = newValue }
  }

  /// Where the cursor stood when the escrow last let go, if it has moved on since.
  var held: Int? {
    get { box?.held }
    set { box(toHold: newValue)?.held = newValue }
  }

  private mutating func box<Value>(toHold value: Value?) -> Box? {
    if box == nil, value != nil { box = Box() }
    return box
  }
}
