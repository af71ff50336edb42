import Core
import HTTP

/// Writes a response as the text of HTTP/1.1.
struct ResponseEncoder {
  /// Room for the status line, the framing headers, and the names of the other fixed headers.
  private static var maxFixedLength: Int { 176 }

  /// The headers of every response on this loop.
  let commonHeaders: Headers
  /// The headers that the exchange adds to whichever response it is given.
  var exchangeHeaders: Headers?
  var isHTTP10 = false
  /// Whether the request is `HEAD`, whose response states the body's length but leaves it out.
  var omitsBody = false

  /// Appends a response whose body is known.
  func encode(_ response: Response, keepingAlive keepsAlive: Bool, into output: inout [UInt8]) {
    output.append(atMost: maxHeadLength(of: response) + response.body.count) { output in
      writeStatusAndHeaders(of: response, to: &output)
      if response.status != .noContent { writeContentLength(response.body.count, to: &output) }
      endHead(keepingAlive: keepsAlive, in: &output)
      if !omitsBody { output.write(response.body.span) }
    }
  }

  /// Whether a body that is written in parts needs chunks. HTTP/1.0 has none, and ends such a body by
  /// closing the connection.
  func usesChunks(forLength length: Int?) -> Bool { length == nil && !isHTTP10 }

  /// Returns the head of a response whose body is written in parts.
  func encodeHead(_ response: Response, length: Int?, keepingAlive keepsAlive: Bool) -> [UInt8] {
    var output: [UInt8] = []
    output.append(atMost: maxHeadLength(of: response)) { output in
      writeStatusAndHeaders(of: response, to: &output)
      if let length { writeContentLength(length, to: &output) }
      if usesChunks(forLength: length) { output.write(ascii: "Transfer-Encoding: chunked\r\n") }
      endHead(keepingAlive: keepsAlive, in: &output)
    }
    return output
  }

  @inline(__always)
  private func writeContentLength(_ length: Int, to output: inout ByteWriter) {
    output.write(ascii: "Content-Length: ")
    output.write(number: UInt64(length))
    output.write(ascii: "\r\n")
  }

  @inline(__always)
  private func endHead(keepingAlive keepsAlive: Bool, in output: inout ByteWriter) {
    if !keepsAlive {
      output.write(ascii: "Connection: close\r\n")
    } else if isHTTP10 {
      output.write(ascii: "Connection: keep-alive\r\n")
    }
    output.write(ascii: "\r\n")
  }

  private func maxHeadLength(of response: Response) -> Int {
    Self.maxFixedLength + (response.contentType?.utf8CodeUnitCount ?? 0)
      + response.cacheControl.utf8CodeUnitCount + commonHeaders.lines.count
      + response.headers.lines.count + (exchangeHeaders?.lines.count ?? 0)
  }

  @inline(__always)
  private func writeStatusAndHeaders(of response: Response, to output: inout ByteWriter) {
    if case .ok = response.status {
      output.write(ascii: "HTTP/1.1 200 OK\r\n")
    } else {
      output.write(ascii: "HTTP/1.1 ")
      output.write(number: UInt64(response.status.rawValue))
      output.write(ascii: " ")
      output.write(ascii: response.status.reason)
      output.write(ascii: "\r\n")
    }
    if let contentType = response.contentType {
      output.write(ascii: "Content-Type: ")
      output.write(ascii: contentType)
      output.write(ascii: "\r\n")
    }
    output.write(ascii: "Cache-Control: ")
    output.write(ascii: response.cacheControl)
    output.write(ascii: "\r\n")
    write(commonHeaders, to: &output)
    write(response.headers, to: &output)
    if let exchangeHeaders { write(exchangeHeaders, to: &output) }
  }

  @inline(__always)
  private func write(_ headers: Headers, to output: inout ByteWriter) {
    let lines = headers.lines
    if !lines.isEmpty { output.write(lines.span) }
  }
}
