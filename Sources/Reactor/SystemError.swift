import Glibc

/// The system refused something that the server cannot start without.
package struct SystemError: Error, CustomStringConvertible {
  package let description: String

  init(_ description: String) { self.description = description }

  /// Unless `code` is given, this must directly follow the failed call, while `errno` is still set.
  init(cannot action: @autoclosure () -> String, code: Int32 = errno) {
    description = "cannot \(action()): \(String(cString: strerror(code)))"
  }
}
