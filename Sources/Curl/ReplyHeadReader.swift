import Core
import HTTP
import Signals
import Streams

/// Gathers a reply's headers from its lines. Interim replies and trailers are dropped, but they count
/// towards the limit.
struct ReplyHeadReader {
  private let limit: Int
  private var size = 0
  private var headers: [OutboundHeader] = []
  private var isComplete = false

  init(limit: Int) { self.limit = limit }

  /// The failure to report, if the headers have gone over the limit.
  var limitError: StreamError? {
    guard size > limit else { return nil }
    return StreamError(
      code: "limit", message: "The reply's headers are over \(limit.byteSizeDescription).")
  }

  /// Returns the head when this line ends it.
  mutating func read(line: ArraySlice<UInt8>, status: Int) -> OutboundEvent? {
    size += line.count
    guard !isComplete, size <= limit else { return nil }
    let text = line.prefix { $0 != UInt8(ascii: "\r") && $0 != UInt8(ascii: "\n") }
    if text.isEmpty {
      defer { headers = [] }
      isComplete = status >= 200
      return isComplete ? .head(status: status, headers: headers) : nil
    }
    if text.trimmed.startIndex > text.startIndex {
      // An indented line continues the header before it.
      if let last = headers.indices.last { headers[last].value += " " + String(utf8: text.trimmed) }
    } else if !text.starts(with: "HTTP/".utf8), let colon = text.firstIndex(of: UInt8(ascii: ":")) {
      let name = String(utf8: text[..<colon].map(\.lowercased))
      headers.append((name, String(utf8: text[(colon + 1)...].trimmed)))
    }
    return nil
  }
}
