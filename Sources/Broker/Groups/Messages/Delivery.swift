package import Core
import JSON
package import Signals

/// A value as a group hands it to a worker, or lists it as dead.
package struct Delivery: Sendable {
  /// The most that its JSON takes besides its name, its value and its error.
  private static let maxOverhead = 144

  package let id: DeliveryID
  /// It counts from 1. A value that was dead before any attempt has 0.
  package var attempt: Int
  package let stream: StreamName
  package let time: Timestamp
  /// Minified JSON.
  package let value: [UInt8]
  /// Why it is dead, if it is.
  package var error: StreamError?

  package init(
    id: DeliveryID, attempt: Int, stream: StreamName, time: Timestamp, value: [UInt8],
    error: StreamError? = nil
  ) {
    self.id = id
    self.attempt = attempt
    self.stream = stream
    self.time = time
    self.value = value
    self.error = error
  }

  /// Appends its JSON. That is written by hand, so that the value stays just as it was sent.
  package func write(to text: inout [UInt8]) {
    let name = (stream.pipeline ?? stream.subject)?.description ?? ""

    text.append(atMost: Self.maxOverhead + name.utf8.count + value.count) { writer in
      writer.write(ascii: #"{"id":""#)
      id.write(to: &writer)
      writer.write(ascii: #"","attempt":"#)
      writer.write(number: UInt64(attempt))
      writer.write(ascii: stream.pipeline == nil ? #","subject":""# : #","pipeline":""#)
      writer.write(name.utf8.span)
      writer.write(ascii: #"","time":"#)
      writer.write(seconds: time)
      writer.write(ascii: #","value":"#)
      writer.write(value.span)
    }
    if let error {
      text.append(ascii: #","error":"#)
      error.json.write(to: &text)
    }
    text.append(ascii: "}")
  }
}

extension ByteWriter {
  /// Writes what formatting a `Double` would, for much less.
  fileprivate mutating func write(seconds time: Timestamp) {
    let microseconds = UInt64(max(0, time.microseconds))
    write(number: microseconds / 1_000_000)
    var fraction = (digits: microseconds % 1_000_000, width: 6)
    guard fraction.digits > 0 else { return }
    while fraction.digits % 10 == 0 { fraction = (fraction.digits / 10, fraction.width - 1) }
    write(ascii: ".")
    write(number: fraction.digits, width: fraction.width)
  }
}
