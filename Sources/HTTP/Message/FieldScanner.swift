import Core

/// Steps through header fields that are stored as lines of `name: value`.
///
/// Requests and responses both keep their fields in that form, because it takes one buffer however
/// many fields there are. The lines have been validated before they are stored, so this checks nothing.
package struct FieldScanner: ~Escapable {
  private let bytes: Span<UInt8>
  private var index: Int

  @_lifetime(copy bytes)
  package init(_ bytes: Span<UInt8>, in lines: Range<Int>) {
    self.bytes = bytes.extracting(first: lines.upperBound)
    index = lines.lowerBound
  }

  /// Returns where the next field's name and value are, or `nil` after the last field.
  package mutating func next() -> (name: Range<Int>, value: Range<Int>)? {
    let colon = bytes.seek(from: index) { $0.are(":") }
    guard colon < bytes.count else { return nil }
    let name = index..<colon
    var start = colon + 1
    var end = bytes.seek(from: start) { $0.are("\n") }
    index = end + 1
    while start < end, bytes[start].isBlank { start += 1 }
    while start < end, bytes[end - 1].isBlank || bytes[end - 1] == UInt8(ascii: "\r") { end -= 1 }
    return (name, start..<end)
  }

  /// Decodes every field in these lines, in order.
  static func fields(of bytes: [UInt8], in lines: Range<Int>) -> [(name: String, value: String)] {
    var fields: [(name: String, value: String)] = []
    var scanner = FieldScanner(bytes.span, in: lines)
    while let field = scanner.next() {
      fields.append((String(utf8: bytes[field.name]), String(utf8: bytes[field.value])))
    }
    return fields
  }
}
