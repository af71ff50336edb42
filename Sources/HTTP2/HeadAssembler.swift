import Core
import HTTP

/// A request's head, and what it says about the body.
struct AssembledHead {
  let head: RequestHead
  /// The bytes that the head holds.
  let size: Int
  let bodyLength: Int?
  let expectsContinue: Bool
  /// Why the request must be refused, if it must. The head is then incomplete.
  let fault: HTTPError?
}

/// Makes a `RequestHead` of the fields that nghttp2 has decoded and validated.
///
/// The head looks as it would have over HTTP/1.1: `:authority` is its `Host`, and it has one `Cookie`.
struct HeadAssembler {
  /// What a field takes in HTTP/1.1 besides its name and value, so that the limit means the same.
  private static let fieldOverhead = 4
  private static let usualLength = 256
  private static let hostName = Array("host".utf8)

  let streamID: Int32
  /// When the head began to arrive.
  let start: Instant
  private let limit: Int
  private var size = 0
  private var method = Method.other
  private var target: [UInt8] = []
  /// The fields, as lines of `name: value`.
  private var lines: [UInt8] = []
  private var index = FieldIndex()
  private var host: Range<Int>?
  private var cookies: [UInt8] = []
  private var bodyLength: Int?
  private var expectsContinue = false
  private var fault: HTTPError?

  init(streamID: Int32, limit: Int, at start: Instant) {
    self.streamID = streamID
    self.limit = limit
    self.start = start
    lines.reserveCapacity(Self.usualLength)
  }

  /// By how many bytes the head is over its limit. What is over is not kept.
  var excess: Int { size - limit }

  /// The name is in lower case and is not empty.
  mutating func add(name: Span<UInt8>, value: Span<UInt8>) {
    size += name.count + value.count + Self.fieldOverhead
    guard size <= limit else {
      fault = .headTooLarge(limit: limit)
      return
    }
    if name == ":method" {
      method = Method(value)
    } else if name == ":path" {
      target.append(span: value)
    } else if name == ":authority" || name == "host" {
      add(host: value)
    } else if name == "cookie" {
      if !cookies.isEmpty { cookies.append(ascii: "; ") }
      cookies.append(span: value)
    } else if name[0] != UInt8(ascii: ":") {
      if name == "content-length" { bodyLength = value.withUnsafeBufferPointer { Int(digits: $0) } }
      if name == "expect" { expectsContinue = value.matches("100-continue") }
      addLine(name: name, value: value)
    }
  }

  mutating func addInvalidField() {
    fault = fault ?? .malformed("a header has a control character, or a space at either end")
  }

  mutating func finish(hasBody: Bool) -> AssembledHead {
    if !cookies.isEmpty {
      let name = Array("cookie".utf8)
      let value = cookies
      addLine(name: name.span, value: value.span)
    }
    if target.first != UInt8(ascii: "/"), !(method == .options && target[...] == "*") {
      fault = fault ?? .malformed("the path does not start with /")
    }
    let fields = lines.indices
    let pathEnd = fields.count + (target.firstIndex(of: UInt8(ascii: "?")) ?? target.count)
    lines += target
    let head = RequestHead(
      method: method, bytes: lines, path: fields.count..<pathEnd,
      query: min(pathEnd + 1, lines.count)..<lines.count, fields: fields, index: index)
    return AssembledHead(
      head: head, size: lines.count, bodyLength: hasBody ? bodyLength : 0,
      expectsContinue: expectsContinue,
      fault: fault)
  }

  private mutating func add(host value: Span<UInt8>) {
    guard let host else {
      let name = Self.hostName
      host = addLine(name: name.span, value: value)
      return
    }
    if !value.withUnsafeBufferPointer({ lines[host].elementsEqual($0) }) {
      fault = .malformed("its Host is not the same as its :authority")
    }
  }

  /// Returns where the value is.
  @discardableResult
  private mutating func addLine(name: Span<UInt8>, value: Span<UInt8>) -> Range<Int> {
    let valueStart = lines.count + name.count + 2
    lines.append(atMost: name.count + value.count + Self.fieldOverhead) { line in
      line.write(name)
      line.write(ascii: ": ")
      line.write(value)
      line.write(ascii: "\r\n")
    }
    let range = valueStart..<valueStart + value.count
    index.add(name: name, valueAt: range)
    return range
  }
}
