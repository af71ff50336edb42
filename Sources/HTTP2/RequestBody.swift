import Core

/// The part of a request's body that has arrived and that the handler has not been given.
struct RequestBody {
  /// Whether the client has sent all of it.
  var hasEnded = false
  private var bytes: [UInt8] = []
  /// The bytes that have arrived since the client was last given window.
  private var usedWindow = 0
  /// Whether the client holds the body back until it receives `100 Continue`.
  private var awaitsContinue: Bool

  init(awaitsContinue: Bool) { self.awaitsContinue = awaitsContinue }

  var count: Int { bytes.count }

  mutating func append(_ more: Span<UInt8>) {
    bytes.append(span: more)
    usedWindow += more.count
    awaitsContinue = false
  }

  mutating func take() -> ArraySlice<UInt8> {
    defer { bytes = [] }
    return bytes[...]
  }

  /// Returns how much window the client is owed, and takes that as given.
  mutating func takeUsedWindow() -> Int {
    defer { usedWindow = 0 }
    return usedWindow
  }

  /// Returns `true`, and only once, if the client is waiting for `100 Continue`.
  mutating func takeContinueExpectation() -> Bool {
    defer { awaitsContinue = false }
    return awaitsContinue
  }
}
