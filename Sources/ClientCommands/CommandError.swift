import Glibc

/// Why a command cannot go on, in words for its user.
struct CommandError: Error, CustomStringConvertible {
  let description: String

  init(_ description: String) { self.description = description }

  /// Unless `code` is given, this must directly follow the failed call, while `errno` is still set.
  init(cannot action: @autoclosure () -> String, code: Int32 = errno) {
    description = "cannot \(action()): \(String(cString: strerror(code)))."
  }
}
