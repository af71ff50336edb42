import Core
import JSON
import Streams

/// Evaluates the `key` and the `time` of a `bucket` for each value.
struct BucketLocator {
  /// The times that windows can have, in epoch seconds. They end with the year 9999, and begin early
  /// enough for any date while leaving room for arithmetic in microseconds.
  private static let validSeconds = -1e12..<253_402_300_800.0

  /// The end of those times.
  static let latest = Timestamp(roundingDown: validSeconds.upperBound)

  let key: Expression?
  let time: Expression?
  let scope: Scope

  func key(of payload: inout Payload) throws(Rejection) -> JSON {
    // A restored key is read back from its text, which changes NaN and infinity.
    try key?.first(for: &payload, in: scope).asReadBack ?? .null
  }

  /// Returns `nil` if values go by when they were published.
  func time(of payload: inout Payload) throws(Rejection) -> Timestamp? {
    guard let time else { return nil }
    let result = try time.first(for: &payload, in: scope)
    if let seconds = result.double, Self.validSeconds.contains(seconds) {
      return Timestamp(roundingDown: seconds)
    }
    if let date = result.string.flatMap(Timestamp.init(rfc3339:)),
      Self.validSeconds.contains(date.seconds.rounded(.down))
    {
      return date
    }
    let advice =
      result.double ?? 0 > 0
      ? "The time is after the year 9999. If it is in milliseconds, divide it by 1000."
      : "Expected a time, as epoch seconds or an RFC 3339 string."
    throw .skip(time.error(advice))
  }
}

extension Timestamp {
  /// The last microsecond that is not after these seconds. Multiplying alone could leave a decimal
  /// such as 4.35 just short of its microsecond, and so in the window before.
  fileprivate init(roundingDown seconds: Double) {
    let whole = seconds.rounded(.down)
    self.init(microseconds: Int(whole) * 1_000_000)
    guard whole != seconds else { return }
    microseconds += Int(((seconds - whole) * 1e6).rounded())
    if self.seconds > seconds { microseconds -= 1 }
  }
}
