import Core
import Glibc
import Reactor

/// A file, or standard input, that is read in pieces.
final class InputFile {
  /// The path that stands for standard input.
  static let standardInput = "-"

  private static let pieceSize = 256 << 10
  /// How long a piece waits for more. Each piece is a request with a key that the server remembers,
  /// so a pipe that writes line by line must not make one for each line.
  private static let linger = Interval.milliseconds(10)

  /// What messages call it.
  let name: String
  private let descriptor: Int32
  private var buffer = [UInt8](repeating: 0, count: pieceSize)

  init(path: String) throws {
    name = path == Self.standardInput ? "standard input" : path
    descriptor = path == Self.standardInput ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC)
    guard descriptor >= 0 else { throw CommandError(cannot: "read \(path)") }
  }

  deinit { close(descriptor) }

  /// Throws unless the file can be read. Returns its size, or `nil` if it has none, as a pipe.
  static func size(ofFileAt path: String) throws -> Int? {
    var status = stat()
    let isReadable =
      path == standardInput
      ? fstat(STDIN_FILENO, &status) == 0 : access(path, R_OK) == 0 && stat(path, &status) == 0
    guard isReadable else { throw CommandError(cannot: "read \(path)") }
    let type = status.st_mode & S_IFMT
    guard type != S_IFDIR else { throw CommandError(cannot: "read \(path)", code: EISDIR) }
    return type == S_IFREG ? status.st_size : nil
  }

  /// Waits for input, and returns what has come soon afterwards.
  func nextPiece() throws -> (bytes: ArraySlice<UInt8>, isLast: Bool) {
    let clock = SystemClock()
    var piece = ArraySlice<UInt8>()
    var deadline: Instant?
    while piece.count < Self.pieceSize, isReady(within: deadline.map { $0 - clock.now }) {
      let added = read(descriptor, &buffer, Self.pieceSize - piece.count)
      if added == 0 { return (piece, true) }
      guard added > 0 || errno == EINTR || errno == EAGAIN else {
        throw CommandError(cannot: "read \(name)")
      }
      piece += buffer[..<max(added, 0)]
      deadline = deadline ?? clock.now + Self.linger
    }
    return (piece, false)
  }

  private func isReady(within timeout: Interval?) -> Bool {
    if let timeout, timeout <= .zero { return false }
    var request = pollfd(fd: descriptor, events: Int16(POLLIN), revents: 0)
    return poll(&request, 1, timeout.map { Int32($0.milliseconds) } ?? -1) > 0
  }
}
