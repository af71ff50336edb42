/// A loop's own value, wrapped so that it can visit other threads. It opens only back on its loop.
package struct LoopBound<Value>: @unchecked Sendable {
  private let value: Value
  private let mailbox: Mailbox

  package init(_ value: Value, on loop: Loop) {
    self.value = value
    self.mailbox = loop.mailbox
  }

  /// Hands a value over for good to the loop that reads this mailbox.
  package init(_ value: Value, behind mailbox: Mailbox) {
    self.value = value
    self.mailbox = mailbox
  }

  /// Runs `body` with the value, later, on the value's loop.
  package func send(_ body: @escaping @Sendable (Value) -> Void) {
    mailbox.post { body(self.value) }
  }
}
