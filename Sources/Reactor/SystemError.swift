import Glibc

/// The system refused something that the server cannot start without.
package struct SystemError: Error, CustomStringConvertible {
  package let description: String

  init(_ description: String) { self.description = description }

  /// Call it straight after the failure, while `errno` still says why.
  init(cannot action: @autoclosure () -> String, code: Int32 = errno) {
    description = "cannot \(action()): \(String(cString: strerror(code)))"
  }
}
