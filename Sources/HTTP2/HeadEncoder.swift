import CNghttp2
import Core
import HTTP

/// Turns the head of a response into the list of fields that nghttp2 compresses.
///
/// It keeps its two buffers between uses, so that a response allocates neither.
struct HeadEncoder {
  private static let statusName: StaticString = ":status"
  private static let statusLength = 3

  /// The digits of the status, and then the fields as lines of `name: value`.
  private var text: [UInt8] = []
  /// These point into `text`, and exist only during `withFields`.
  private var fields: [nghttp2_nv] = []

  /// Begins a head, in place of the last.
  mutating func begin(status: Int) {
    text.removeAll(keepingCapacity: true)
    text.append(number: UInt64(status), width: Self.statusLength)
  }

  mutating func add(_ name: StaticString, _ value: StaticString) {
    text.append(atMost: name.utf8CodeUnitCount + value.utf8CodeUnitCount + 2) { text in
      text.write(ascii: name)
      text.write(ascii: ":")
      text.write(ascii: value)
      text.write(ascii: "\n")
    }
  }

  mutating func add(contentLength: Int) {
    text.append(ascii: "content-length:")
    text.append(number: UInt64(contentLength))
    text.append(ascii: "\n")
  }

  mutating func add(_ headers: Headers) { text += headers.lines }

  /// Lends the fields to `submit`. nghttp2 copies them, and puts their names in lower case.
  ///
  /// Indexed fields make later responses shorter, but take memory in HPACK's dynamic table.
  mutating func withFields(
    areIndexed: Bool, _ submit: (UnsafePointer<nghttp2_nv>, _ count: Int) -> Void
  ) {
    let flags = UInt8((areIndexed ? NGHTTP2_NV_FLAG_NONE : NGHTTP2_NV_FLAG_NO_INDEX).rawValue)
    let text = text
    text.withUnsafeBufferPointer { text in
      guard let start = UnsafeMutablePointer(mutating: text.baseAddress) else { return }
      fields.append(
        nghttp2_nv(
          name: UnsafeMutablePointer(mutating: Self.statusName.utf8Start), value: start,
          namelen: Self.statusName.utf8CodeUnitCount, valuelen: Self.statusLength, flags: 0))
      var scanner = FieldScanner(text.span, in: Self.statusLength..<text.count)
      while let (name, value) = scanner.next() {
        fields.append(
          nghttp2_nv(
            name: start + name.lowerBound, value: start + value.lowerBound, namelen: name.count,
            valuelen: value.count, flags: flags))
      }
      submit(fields, fields.count)
      fields.removeAll(keepingCapacity: true)
    }
  }
}
