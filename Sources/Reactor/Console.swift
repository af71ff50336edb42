import Glibc

/// A command's lines on the standard streams. They are unbuffered, so that what one thread writes in
/// one call stays together.
package enum Console {
  package static func print(_ text: String) { write(Array((text + "\n").utf8), to: STDOUT_FILENO) }

  package static func complain(_ text: String) {
    write(Array("weir: \(text)\n".utf8), to: STDERR_FILENO)
  }

  /// Whether standard output is a pipe that nobody reads any more.
  package static var isAbandoned: Bool {
    var request = pollfd(fd: STDOUT_FILENO, events: 0, revents: 0)
    return poll(&request, 1, 0) > 0 && request.revents & Int16(POLLERR) != 0
  }

  /// Returns whether all was written. If not, `errno` says why.
  @discardableResult
  package static func write(_ bytes: [UInt8], to descriptor: Int32) -> Bool {
    var rest = bytes[...]
    while !rest.isEmpty {
      let count = rest.withUnsafeBytes { Glibc.write(descriptor, $0.baseAddress, $0.count) }
      if count >= 0 {
        rest = rest.dropFirst(count)
      } else if errno == EAGAIN {
        // Another program that shares the descriptor has made it non-blocking.
        var request = pollfd(fd: descriptor, events: Int16(POLLOUT), revents: 0)
        poll(&request, 1, -1)
      } else if errno != EINTR {
        return false
      }
    }
    return true
  }
}
