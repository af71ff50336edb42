import Core
import JSON
import Signals
import Streams
import Subjects

/// The values that an `always` run has skipped, each with its error.
///
/// It is a private subject that the run's commits write to, so it is as exact and as durable as the
/// run's own log. Each record is the members `error` and `value`, in braces.
enum FailureLog {
  private static let capacity = 10_000
  private static let maxBytes = 16 << 20

  static func settings(isDurable: Bool) -> SubjectSettings {
    var settings = SubjectSettings()
    settings.retention.values = capacity
    settings.retention.bytes = maxBytes
    settings.retention.age = nil
    settings.isDurable = isDurable
    return settings
  }

  static func write(_ error: StreamError, of value: Payload, to text: inout [UInt8]) {
    text.append(ascii: #"{"error":"#)
    error.json.write(to: &text)
    text.append(ascii: #","value":"#)
    // An array that an operator has built can be larger than the whole list may be.
    value.size < maxBytes / 2 ? value.write(to: &text) : text.append(ascii: "null")
    text.append(ascii: "}")
  }
}
