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
      if response.status != .noContent {
        output.write(ascii: "Content-Length: ")
        output.write(number: UInt64(response.body.count))
        output.write(ascii: "\r\n")
      }
      if !keepsAlive {
        output.write(ascii: "Connection: close\r\n")
      } else if isHTTP10 {
        output.write(ascii: "Connection: keep-alive\r\n")
      }
      output.write(ascii: "\r\n")
      if !omitsBody { output.write(response.body.span) }
    }
  }

  /// Returns the head of a streamed response, which is always the last on its connection.
  func encodeStreamHead(_ response: Response) -> [UInt8] {
    var output: [UInt8] = []
    output.append(atMost: maxHeadLength(of: response)) { output in
      writeStatusAndHeaders(of: response, to: &output)
      if !isHTTP10 { output.write(ascii: "Transfer-Encoding: chunked\r\n") }
      output.write(ascii: "Connection: close\r\n\r\n")
    }
    return output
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
