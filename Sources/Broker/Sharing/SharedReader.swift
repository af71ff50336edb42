import Subjects

/// A reader of a shared pipeline's log. The run counts it as a subscriber until it is closed.
final class SharedReader: Reader {
  private let reader: any Reader
  private var leave: (() -> Void)?
  /// Set if this reader started the run, until the run has had its first turn.
  var awaitsFirstTurn = false

  init(_ reader: any Reader, onClose leave: @escaping () -> Void) {
    self.reader = reader
    self.leave = leave
  }

  var bookmark: Bookmark { reader.bookmark }
  var isLoading: Bool { awaitsFirstTurn || reader.isLoading }
  var lag: Int { reader.lag }
  var isState: Bool { false }
  var hasSubjects: Bool { reader.hasSubjects }

  func next(demand: Int) -> Reading? { reader.next(demand: demand) }
  func takeUntoldGap() -> Reading? { reader.takeUntoldGap() }
  func trimWithoutDemand() { reader.trimWithoutDemand() }
  func close() {
    reader.close()
    leave.take()?()
  }
}
