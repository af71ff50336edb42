import Core
import JSON
import Signals
import Streams

/// Makes the `value` of a `bucket`'s windows: a fold of their values, or else an array of them.
final class WindowAggregator {
  private let fold: (initial: Payload, next: Expression)?
  private let context: Context
  /// Its last variable is `$acc`.
  private var scope: Scope

  init(
    _ fold: (initial: Computed<Payload>, next: Expression)?, in scope: Scope, context: Context
  ) throws(StreamError) {
    self.context = context
    self.scope = scope.bindingAndReserving(.null)
    guard let fold else {
      self.fold = nil
      return
    }
    var initial = try fold.initial.value(in: scope)
    _ = initial.parse()
    self.fold = (initial, fold.next)
  }

  /// Works out what a window's accumulator would be with one more value, or `nil` if there is no
  /// fold. It changes nothing, so that a value can join all of its windows or none.
  func prepare(_ payload: inout Payload, after accumulator: Payload?) throws(Rejection) -> Payload?
  {
    guard let fold else { return nil }
    scope.rebind(to: (accumulator ?? fold.initial).value)
    return Payload(checked: try fold.next.first(for: &payload, in: scope))
  }

  /// Adds a value to a window, with what `prepare` returned for the two. An array refuses a value
  /// for its depth in every window alike.
  func add(_ payload: Payload, as accumulator: Payload?, to window: inout TimeWindow)
    throws(Rejection)
  {
    guard accumulator == nil else {
      window.accumulator = accumulator
      return
    }
    context.meter.spend(bytes: payload.size)
    if window.array == nil { window.array = ArrayBuilder() }
    try window.array?.append(payload, in: context)
  }

  /// Adds the members of a session that has closed, in their order. One that fails is left out.
  func addMembers(of window: inout TimeWindow) throws(Halt) {
    while var payload = window.members.first?.payload {
      try context.yieldIfExhausted()
      context.meter.spend(steps: 1)
      do {
        try add(payload, as: prepare(&payload, after: window.accumulator), to: &window)
      } catch {
        try context.reject(Item(payload, order: context.order, time: window.end), as: error)
      }
      _ = window.popFirstMember()
    }
  }

  /// What `bucket` emits for a window that has no members left to add.
  func result(of window: consuming TimeWindow, key: JSON) -> Payload {
    let value =
      window.accumulator ?? window.array?.close() ?? fold?.initial
      ?? Payload(minified: Array("[]".utf8))
    var text: [UInt8] = []
    text.reserveCapacity(value.size + 96)
    text.append(ascii: #"{"key":"#)
    key.write(to: &text)
    text.append(ascii: #","start":"#)
    JSON(window.start.seconds).write(to: &text)
    text.append(ascii: #","end":"#)
    JSON(window.end.seconds).write(to: &text)
    text.append(ascii: #","value":"#)
    value.write(to: &text)
    text.append(ascii: "}")
    return Payload(minified: text)
  }
}
