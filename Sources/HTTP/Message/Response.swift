import Core

/// A whole response, or the head of one that is streamed.
package struct Response: Sendable {
  package var status: Status
  package var contentType: StaticString?
  package var cacheControl: StaticString = "no-store"
  package var headers: Headers
  package var body: [UInt8]

  package init(
    _ status: Status = .ok, contentType: StaticString? = nil, headers: Headers = Headers(),
    body: [UInt8] = []
  ) {
    self.status = status
    self.contentType = contentType
    self.headers = headers
    self.body = body
  }

  /// The most that `writeHead` takes.
  func headLength(with common: Headers, _ others: Headers?) -> Int {
    let statusAndNames = 96
    return statusAndNames + (contentType?.utf8CodeUnitCount ?? 0) + cacheControl.utf8CodeUnitCount
      + common.length + headers.length
      + (others?.length ?? 0)
  }

  /// Writes all of the head but the headers on framing and the blank line.
  @inline(__always)
  func writeHead(with common: Headers, _ others: Headers?, to wire: inout ByteWriter) {
    if status == .ok {
      wire.write(ascii: "HTTP/1.1 200 OK\r\n")
    } else {
      wire.write(ascii: "HTTP/1.1 ")
      wire.write(number: UInt64(status.rawValue))
      wire.write(ascii: " ")
      wire.write(ascii: status.reason)
      wire.write(ascii: "\r\n")
    }
    if let contentType {
      wire.write(ascii: "Content-Type: ")
      wire.write(ascii: contentType)
      wire.write(ascii: "\r\n")
    }
    wire.write(ascii: "Cache-Control: ")
    wire.write(ascii: cacheControl)
    wire.write(ascii: "\r\n")
    common.write(to: &wire)
    headers.write(to: &wire)
    others?.write(to: &wire)
  }
}

/// Response headers, kept as the lines that will be sent.
package struct Headers: ExpressibleByDictionaryLiteral, Sendable {
  private var lines: [UInt8] = []

  package init(dictionaryLiteral fields: (StaticString, String)...) {
    for (name, value) in fields { add(name, value) }
  }

  package init() {}

  var length: Int { lines.count }

  @inline(__always)
  func write(to wire: inout ByteWriter) { if !lines.isEmpty { wire.write(lines.span) } }

  /// Control characters are left out, so that no value can start a header of its own.
  package mutating func add(_ name: StaticString, _ value: String) {
    lines.append(ascii: name)
    lines.append(ascii: ": ")
    lines.append(contentsOf: value.utf8.lazy.filter(\.isFieldContent))
    lines.append(ascii: "\r\n")
  }
}
