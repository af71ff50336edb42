import Glibc

/// Whole lines on the standard streams, unbuffered, so that threads do not mix theirs.
enum Console {
  static func print(_ text: String) { write(text, to: STDOUT_FILENO) }

  static func log(_ text: String) { write("weir: \(text)", to: STDERR_FILENO) }

  /// A pipeline's text may hold anything, and must not be able to start a line or steer a terminal.
  static func log(fromRun text: String, isError: Bool) {
    let escaped = text.unicodeScalars.map {
      $0.properties.generalCategory == .control ? $0.escaped(asASCII: true) : String($0)
    }
    log((isError ? "error: " : "") + escaped.joined())
  }

  private static func write(_ text: String, to descriptor: Int32) {
    var rest = Array((text + "\n").utf8)[...]
    while !rest.isEmpty {
      let count = rest.withUnsafeBytes { Glibc.write(descriptor, $0.baseAddress, $0.count) }
      guard count > 0 || errno == EINTR else { return }
      rest = rest.dropFirst(max(0, count))
    }
  }
}
