import Core

/// A whole response, or the head of one that is streamed.
package struct Response: Sendable {
  package var status: Status
  package var contentType: StaticString?
  package var headers: Headers
  package var body: [UInt8]

  package init(
    _ status: Status = .ok, contentType: StaticString? = nil, headers: Headers = [:],
    body: [UInt8] = []
  ) {
    self.status = status
    self.contentType = contentType
    self.headers = headers
    self.body = body
  }

  /// Writes all of the head but the headers on framing and the blank line.
  func writeHead(to wire: inout [UInt8]) {
    status.writeLine(to: &wire)
    if let contentType {
      wire.appendBackwards { line in
        line.prepend(ascii: "\r\n")
        line.prepend(ascii: contentType)
        line.prepend(ascii: "Content-Type: ")
      }
    }
    headers.write(to: &wire)
  }
}

/// Response headers, kept as the lines that will be sent.
package struct Headers: ExpressibleByDictionaryLiteral, Sendable {
  private var lines: [UInt8] = []

  package init(dictionaryLiteral fields: (StaticString, String)...) {
    for (name, value) in fields { add(name, value) }
  }

  func write(to wire: inout [UInt8]) { if !lines.isEmpty { wire += lines } }

  /// Control characters are left out, so that no value can start a header of its own.
  package mutating func add(_ name: StaticString, _ value: String) {
    lines.append(ascii: name)
    lines.append(ascii: ": ")
    lines.append(contentsOf: value.utf8.lazy.filter(\.isFieldContent))
    lines.append(ascii: "\r\n")
  }
}
