import Glibc

struct DatabaseError: Error {
  /// It decides what an operator is told to do.
  enum Kind {
    /// The files cannot be reached or written.
    case access
    case damage
    case inUse
    case newerFormat
  }

  let message: String
  let kind: Kind

  init(_ message: String, _ kind: Kind = .access) {
    self.message = message
    self.kind = kind
  }

  static func damage(in what: String) -> Self { Self("\(what) cannot be read", .damage) }

  /// Call it straight after the failure, while `errno` still says why.
  static func system(cannot action: String) -> Self {
    let cause = String(cString: strerror(errno))
    return Self("cannot \(action) (\(cause))")
  }
}
