import Core

extension RequestHead {
  /// The value of the first cookie with this name, without any quotes around it (RFC 6265).
  ///
  /// A proxy that is spoken to in HTTP/2 may pass each cookie on in a header of its own.
  package func cookie(named name: String) -> ArraySlice<UInt8>? {
    guard self[header: "cookie"] != nil else { return nil }
    let pairs = headers.lazy.filter { $0.name.lowercased() == "cookie" }
      .flatMap { ArraySlice($0.value.utf8).split(separator: UInt8(ascii: ";")) }
    for pair in pairs {
      guard let equals = pair.firstIndex(of: UInt8(ascii: "=")),
        pair[..<equals].trimmed.elementsEqual(name.utf8)
      else { continue }
      let value = pair[(equals + 1)...].trimmed
      let quote = UInt8(ascii: "\"")
      let isQuoted = value.count >= 2 && value.first == quote && value.last == quote
      return isQuoted ? value.dropFirst().dropLast() : value
    }
    return nil
  }
}
