import Core
import Glibc
import Reactor

/// Shows how far publishing has come, in one line of standard error, if that is a terminal.
final class ProgressBar {
  private static let width = 24
  private static let redrawInterval = Interval.milliseconds(100)

  private let isShown: Bool
  private let totalBytes: Int?
  private let clock = SystemClock()
  private var lastDrawn: Instant?

  /// - Parameter totalBytes: Without it there is only a count.
  init(totalBytes: Int?, readsStandardInput: Bool) {
    self.totalBytes = totalBytes
    // It would overwrite what the user types.
    isShown = isatty(STDERR_FILENO) == 1 && !(readsStandardInput && isatty(STDIN_FILENO) == 1)
  }

  func show(values: Int, bytes: Int) {
    guard isShown, lastDrawn.map({ clock.now - $0 >= Self.redrawInterval }) ?? true else { return }
    lastDrawn = clock.now
    var line = "\(values) published"
    if let totalBytes, totalBytes > 0 {
      let done = min(bytes, totalBytes)
      let filled = Self.width * done / totalBytes
      let bar =
        String(repeating: "#", count: filled) + String(repeating: "-", count: Self.width - filled)
      line = "[\(bar)] \(100 * done / totalBytes)%  \(line)"
    }
    replaceLine(with: line)
  }

  /// Makes way for a message.
  func clear() {
    if lastDrawn.take() != nil { replaceLine(with: "") }
  }

  private func replaceLine(with text: String) {
    Console.write(Array("\r\(text)\u{1b}[K".utf8), to: STDERR_FILENO)
  }
}
