/// A reference to something that one loop owns, which other threads may hold but cannot touch.
///
/// From another loop, the only way to the value is `send`, which runs on the owning loop. That is what makes the
/// wrapper `Sendable` although the value is not. If another thread drops the last reference, the
/// value is released on that thread.
package struct LoopBound<Value>: @unchecked Sendable {
  private let value: Value
  private let mailbox: Mailbox

  /// Wraps a value that `loop` owns.
  package init(_ value: Value, on loop: Loop) {
    self.value = value
    self.mailbox = loop.mailbox
  }

  /// Gives a value to the loop that reads `mailbox`. The caller must not use the value afterwards.
  package init(_ value: Value, behind mailbox: Mailbox) {
    self.value = value
    self.mailbox = mailbox
  }

  /// The value, if `loop` owns it. Only that loop's thread may ask.
  package func value(on loop: Loop) -> Value? { loop.mailbox === mailbox ? value : nil }

  /// Runs `body` with the value, later, on the value's loop.
  package func send(_ body: @escaping @Sendable (Value) -> Void) {
    mailbox.post { body(self.value) }
  }
}
