import Core

/// The keys and values after a URL's `?`, decoded as a browser's form would be.
package struct Query {
  package let items: [(key: String, value: String)]

  init() { items = [] }

  package init(_ text: ArraySlice<UInt8>) {
    items = text.split(separator: UInt8(ascii: "&")).map { item in
      let key = item.prefix { $0 != UInt8(ascii: "=") }
      let value = item.dropFirst(key.count + 1)
      return (
        String(utf8: key.percentDecoded(plusIsSpace: true)),
        String(utf8: value.percentDecoded(plusIsSpace: true))
      )
    }
  }

  /// The last value of a key, so that a client can override one by appending another.
  package subscript(key: String) -> String? { items.last { $0.key == key }?.value }

  /// Every value of a key, in order.
  package func all(_ key: String) -> [String] { items.filter { $0.key == key }.map(\.value) }
}
