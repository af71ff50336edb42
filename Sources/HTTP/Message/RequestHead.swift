import Core

/// A request's method, target and headers, whichever version of HTTP carried them.
///
/// The parts are ranges of one buffer, so a protocol that receives them as text need not copy them.
/// The head is a class because it is large and is passed around. It never changes, so any thread may
/// read it.
@usableFromInline
package final class RequestHead: Sendable {
  package let method: Method
  private let bytes: [UInt8]
  private let pathRange: Range<Int>
  private let queryRange: Range<Int>
  private let fieldsRange: Range<Int>
  @usableFromInline let index: FieldIndex

  /// Makes a head from text that the caller has already validated, without copying it.
  ///
  /// `path`, `query` and `fields` are ranges of `bytes`. The fields are lines of `name: value`, and
  /// each must have been added to `index`.
  package init(
    method: Method, bytes: [UInt8], path: Range<Int>, query: Range<Int>, fields: Range<Int>,
    index: FieldIndex
  ) {
    self.method = method
    self.bytes = bytes
    self.index = index
    pathRange = path
    queryRange = query
    fieldsRange = fields
  }

  /// Makes a head from separate parts, for a protocol that does not receive them as one text.
  ///
  /// `target` is the path and any query. Fails if a header has a character that HTTP does not allow.
  package convenience init?(
    method: Method, target: String, headers: [(name: String, value: String)]
  ) {
    var bytes = Array(target.utf8)
    let fieldsStart = bytes.count
    let pathEnd = bytes.firstIndex(of: UInt8(ascii: "?")) ?? fieldsStart
    var index = FieldIndex()
    for header in headers {
      let name = Array(header.name.utf8)
      let value = ArraySlice(header.value.utf8).trimmed
      guard !name.isEmpty, name.allSatisfy(\.isToken), value.allSatisfy(\.isFieldContent) else {
        return nil
      }
      bytes += name
      bytes.append(ascii: ": ")
      index.add(name: name.span, valueAt: bytes.count..<bytes.count + value.count)
      bytes += value
      bytes.append(ascii: "\r\n")
    }
    self.init(
      method: method, bytes: bytes, path: 0..<pathEnd,
      query: min(pathEnd + 1, fieldsStart)..<fieldsStart, fields: fieldsStart..<bytes.count,
      index: index)
  }

  /// The path, still percent-encoded. It starts with a slash, unless it is the `*` of `OPTIONS`.
  package var path: ArraySlice<UInt8> { bytes[pathRange] }
  package var hasQuery: Bool { !queryRange.isEmpty }
  /// The query, which is parsed again at each use.
  package var query: Query { hasQuery ? Query(bytes[queryRange]) : Query() }
  package var host: ArraySlice<UInt8>? { index.host.map { bytes[$0] } }
  package var contentType: ArraySlice<UInt8>? { index.contentType.map { bytes[$0] } }

  /// Every header, in the order and the case in which it was sent.
  package var headers: [(name: String, value: String)] {
    FieldScanner.fields(of: bytes, in: fieldsRange)
  }

  /// The value of the first header with this name, which must be given in lower case.
  @inlinable package subscript(header name: StaticString) -> ArraySlice<UInt8>? {
    @inline(__always) get { index.mayContain(name) ? firstValue(of: name) : nil }
  }

  /// The values of all headers with this name, joined with commas. The name must be in lower case.
  package func list(header name: StaticString) -> ArraySlice<UInt8>? {
    guard self[header: name] != nil else { return nil }
    let values = headers.filter { $0.name.lowercased() == name.description }.map(\.value)
    return ArraySlice(values.joined(separator: ", ").utf8)
  }

  @usableFromInline @inline(never)
  func firstValue(of name: StaticString) -> ArraySlice<UInt8>? {
    let bytes = bytes
    let text = bytes.span
    var scanner = FieldScanner(text, in: fieldsRange)
    while let field = scanner.next() {
      if text.extracting(field.name).matches(name) { return bytes[field.value] }
    }
    return nil
  }
}
