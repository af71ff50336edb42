import Subjects

/// A reader of a shared pipeline's log. The run counts it as a subscriber until it is closed.
final class SharedReader: Reader {
  private let reader: any Reader
  private var leave: (() -> Void)?

  init(_ reader: any Reader, onClose leave: @escaping () -> Void) {
    self.reader = reader
    self.leave = leave
  }

  var bookmark: Bookmark { reader.bookmark }
  var isLoading: Bool { reader.isLoading }
  var lag: Int { reader.lag }

  func next(demand: Int) -> Reading? { reader.next(demand: demand) }
  func takeUntoldGap() -> Reading? { reader.takeUntoldGap() }
  func hold() { reader.hold() }
  func deposit(in escrow: Escrow) { reader.deposit(in: escrow) }

  func close() {
    reader.close()
    leave.take()?()
  }
}
