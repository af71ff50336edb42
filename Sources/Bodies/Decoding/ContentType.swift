import Core

/// A `Content-Type` header (RFC 9110, section 8.3), read in place.
package struct ContentType {
  /// The type and subtype, as they were sent. Empty if there was no header.
  let mediaType: ArraySlice<UInt8>
  private(set) var charset: ArraySlice<UInt8>?

  package init(_ header: ArraySlice<UInt8>?) {
    let header = header ?? []
    let end = header.position(of: ";") ?? header.endIndex
    mediaType = header[..<end].trimmed
    var rest = header[end...].dropFirst()
    while !rest.isEmpty {
      let parameter = Self.popParameter(from: &rest)
      guard let equals = parameter.position(of: "="),
        parameter[..<equals].trimmed.matches("charset")
      else { continue }
      let value = parameter[(equals + 1)...].trimmed
      let isQuoted = value.first == UInt8(ascii: "\"")
      let name = isQuoted ? value.dropFirst().dropLast() : value
      charset = name.isEmpty ? nil : name
    }
  }

  /// Whether the body must be exactly one JSON value.
  var isJSON: Bool {
    mediaType.matches("application/json") || mediaType.matches("text/json")
      || mediaType.matches("application/csp-report")
      || (mediaType.suffix(5).matches("+json") && mediaType.contains(UInt8(ascii: "/")))
  }

  /// Whether the body is any number of JSON values. The generic types count, because many clients
  /// send JSON under them by default.
  var isJSONSequence: Bool {
    mediaType.isEmpty || mediaType.matches("application/x-ndjson")
      || mediaType.matches("application/ndjson") || mediaType.matches("application/jsonl")
      || mediaType.matches("application/jsonlines") || mediaType.matches("application/stream+json")
      || mediaType.matches("text/plain")
      || mediaType.matches("application/octet-stream")
  }

  package var isEventStream: Bool { mediaType.matches("text/event-stream") }

  var isForm: Bool { mediaType.matches("application/x-www-form-urlencoded") }

  /// Takes what comes before the next semicolon outside quotes.
  private static func popParameter(from rest: inout ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    var isQuoted = false
    var isEscaped = false
    let part = rest.prefix { byte in
      if byte == UInt8(ascii: "\""), !isEscaped { isQuoted.toggle() }
      isEscaped = isQuoted && !isEscaped && byte == UInt8(ascii: "\\")
      return isQuoted || byte != UInt8(ascii: ";")
    }
    rest = rest.dropFirst(part.count + 1)
    return part.trimmed
  }
}
