package import Core
import JSON
package import Signals

/// A value as a group hands it to a worker, or lists it as dead.
package struct Delivery: Sendable {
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
    text.append(ascii: #"{"id":""#)
    id.write(to: &text)
    text.append(ascii: #"","attempt":"#)
    text.append(number: UInt64(attempt))
    text.append(ascii: stream.pipeline == nil ? #","subject":""# : #","pipeline":""#)
    if let name = stream.pipeline ?? stream.subject { text += name.description.utf8 }
    text.append(ascii: #"","time":"#)
    JSON(time.seconds).write(to: &text)
    text.append(ascii: #","value":"#)
    text.append(span: value.span)
    if let error {
      text.append(ascii: #","error":"#)
      error.json.write(to: &text)
    }
    text.append(ascii: "}")
  }
}
