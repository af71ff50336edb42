import Core
import Glibc
import JSON
import Reactor

/// The server's log, on standard error. Whatever a message holds, it is one line.
///
/// A pipe that nobody reads must not stop an event loop, so lines are then dropped and counted.
final class Logger: Sendable {
  enum Format: String {
    case text, json
  }

  enum Level: String {
    case info, warning, error
  }

  /// How long a reader may take before it counts as stalled, in milliseconds.
  private static let writeTimeout: Int32 = 50

  private let format: Format
  private let dropped = Locked(0)

  init(_ format: Format) { self.format = format }

  func log(_ level: Level, _ message: String) {
    let line = line(level, message)
    dropped.withLock { dropped in
      // The line break ends any line that was cut short.
      if dropped > 0 {
        let notice = self.line(
          .warning, "\(dropped) lines were dropped, since the log was not read")
        if write("\n" + notice, timeout: 0) { dropped = 0 }
      }
      if dropped > 0 || !write(line, timeout: Self.writeTimeout) { dropped += 1 }
    }
  }

  /// For what the person who starts the server has to see. It goes to standard output.
  func announce(_ message: String) {
    Console.print(format == .text ? message : line(.info, message))
  }

  func line(_ level: Level, _ message: String) -> String {
    guard format == .text else {
      let entry: JSON = [
        "time": JSON(SystemClock().date.seconds), "level": .string(level.rawValue),
        "message": .string(message),
      ]
      return entry.description
    }
    // No text may start a line or steer a terminal.
    let escaped = message.unicodeScalars.map {
      $0.properties.generalCategory == .control ? $0.escaped(asASCII: true) : String($0)
    }
    return "weir: \(level == .info ? "" : "\(level): ")\(escaped.joined())"
  }

  /// A pipe that polls as writable takes `PIPE_BUF` bytes without blocking.
  private func write(_ line: String, timeout: Int32) -> Bool {
    var rest = Array((line + "\n").utf8)[...]
    var request = pollfd(fd: STDERR_FILENO, events: Int16(POLLOUT), revents: 0)
    while !rest.isEmpty {
      guard poll(&request, 1, timeout) != 0 else { return false }
      let count = rest.prefix(Int(PIPE_BUF)).withUnsafeBytes {
        Glibc.write(STDERR_FILENO, $0.baseAddress, $0.count)
      }
      guard count > 0 || errno == EINTR else { return false }
      rest = rest.dropFirst(max(0, count))
    }
    return true
  }
}
