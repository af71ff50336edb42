package import Broker
import Core
import JSON
import Subjects

/// How a subscriber wants its events written. This is the way in to the encoders.
///
/// Encoding depends only on the format and the event, and knows nothing of HTTP. Subscribers with
/// equal formats can therefore share the bytes of a batch.
package struct EventFormat: Equatable {
  /// The syntax of the stream. The raw values are those of the query key `format`.
  package enum Syntax: String, CaseIterable {
    /// Server-Sent Events.
    case sse
    /// One JSON value a line.
    case ndjson

    package var contentType: StaticString {
      switch self {
      case .sse: "text/event-stream; charset=utf-8"
      case .ndjson: "application/x-ndjson"
      }
    }
  }

  /// How each value is written.
  package enum ValueStyle {
    case json
    /// In SSE, a string is written as its text, without quotes or escapes. Anything else is JSON.
    case raw
    /// Each value is wrapped in an object with its id and its time.
    case envelope
  }

  let naming: EventNaming?
  package let syntax: Syntax
  let style: ValueStyle
  /// Whether the subscription reads many streams, so that each event has to say which it is from.
  package var namesStreams = false

  package init(_ syntax: Syntax, style: ValueStyle = .json, naming: EventNaming? = nil) {
    self.syntax = syntax
    self.style = style
    self.naming = naming
  }

  /// Encodes the values of a batch.
  package func encode(_ batch: Batch) -> [UInt8] {
    var output: [UInt8] = []
    switch syntax {
    case .sse: SSEEncoder(format: self).write(batch, to: &output)
    case .ndjson: NDJSONEncoder(format: self).write(batch, to: &output)
    }
    return output
  }

  /// Encodes an event that is not a value.
  package func encode(_ event: ControlEvent) -> EncodedEvent {
    switch syntax {
    case .sse: SSEEncoder(format: self).encode(event)
    case .ndjson: NDJSONEncoder(format: self).encode(event)
    }
  }

  /// The batch's page, if its values can be copied straight from the page's buffer. That is the case
  /// for most subscribers, and it saves an array for each value.
  func plainPage(of batch: Batch) -> Page? {
    guard case .json = style, case nil = naming, !namesStreams else { return nil }
    guard let page = batch.page, page.isOfOneEpoch else { return nil }
    return page
  }

  /// Whether each value is wrapped in an object.
  var wrapsValues: Bool { namesStreams || style == .envelope }

  /// Writes a value inside an object that has its stream's name, its id and time, or both.
  func writeWrapped(_ value: Batch.Value, from stream: StreamName, to output: inout [UInt8]) {
    output.append(ascii: "{")
    if namesStreams {
      output.append(ascii: stream.pipeline == nil ? #""subject":""# : #""pipeline":""#)
      if let name = stream.pipeline ?? stream.subject { output += name.description.utf8 }
      output.append(ascii: #"","#)
    }
    if style == .envelope {
      output.append(ascii: #""id":""#)
      value.id.write(to: &output)
      output.append(ascii: #"","time":"#)
      JSON(value.time.seconds).write(to: &output)
      output.append(ascii: ",")
    }
    output.append(ascii: #""value":"#)
    output += value.bytes
    output.append(ascii: "}")
  }
}
