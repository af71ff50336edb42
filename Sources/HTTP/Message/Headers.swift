import Core

/// The header fields of a response, in the order in which they were added.
package struct Headers: ExpressibleByDictionaryLiteral, Sendable {
  /// The fields as text: `Name: value` and CRLF for each.
  package private(set) var lines: [UInt8] = []

  package init() {}

  package init(dictionaryLiteral fields: (StaticString, String)...) {
    for (name, value) in fields { add(name, value) }
  }

  /// The fields one by one, for a protocol that does not send them as text.
  package var fields: [(name: String, value: String)] {
    FieldScanner.fields(of: lines, in: lines.indices)
  }

  /// Adds a field. Control characters are left out, so that no value can start a header of its own.
  package mutating func add(_ name: StaticString, _ value: String) {
    lines.append(ascii: name)
    lines.append(ascii: ": ")
    lines.append(contentsOf: value.utf8.lazy.filter(\.isFieldContent))
    lines.append(ascii: "\r\n")
  }
}
