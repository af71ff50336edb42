import Core
import JSON
import Streams

extension Kind<Computed<String>> {
  /// Only the form is checked here. The server decides which hosts may be called.
  static let url = computable(.string) { node throws(DefinitionError) in
    guard let url = node.json.string, !url.hasControlCharacter,
      ["http://", "https://"].contains(where: url.prefix(8).lowercased().hasPrefix)
    else { throw node.expected("a URL that starts with http:// or https://") }
    return url
  }
}

extension Kind<String> {
  static let method = Self(.string) { node, _ throws(DefinitionError) in
    guard let method = node.json.string, method.isToken, method.uppercased() != "CONNECT" else {
      throw node.expected("a method such as GET or POST")
    }
    return method.uppercased()
  }
}

extension Kind<Computed<[OutboundHeader]>> {
  /// An object of strings, numbers and booleans. `{"$jq": …}` may stand for the whole object, or
  /// for any of its values.
  static let headers = Self(.headers) { node, compiler throws(DefinitionError) in
    if let literal = node.only("$literal") { return .constant(try literal.headers()) }
    if node.only("$jq") != nil {
      return try Computed(node, compiler: compiler) { node throws(DefinitionError) in
        try node.headers()
      }
    }
    let headers = try node.members().map { name, member throws(DefinitionError) in
      _ = try DefinitionNode("", at: member.place).header(named: name)
      return try Computed(member, compiler: compiler) { node throws(DefinitionError) in
        try node.header(named: name)
      }
    }
    return Computed(all: headers)
  }
}

extension DefinitionNode {
  fileprivate func headers() throws(DefinitionError) -> [OutboundHeader] {
    try members().map { name, member throws(DefinitionError) in try member.header(named: name) }
  }

  /// The value stays out of the messages, since it may be a secret.
  fileprivate func header(named name: String) throws(DefinitionError) -> OutboundHeader {
    guard name.isToken else { throw error("\(name.quoted) cannot be the name of a header.") }
    let text = json.double != nil || json.bool != nil ? String(utf8: json.encoded) : json.string
    guard let value = text, !value.hasControlCharacter else {
      throw error(
        "The header \(name.quoted) must be a number, a boolean, or a string with no control character."
      )
    }
    return (name, value)
  }
}

extension String {
  fileprivate var hasControlCharacter: Bool { utf8.contains { $0 < 32 || $0 == 127 } }

  /// RFC 9110, 5.6.2.
  fileprivate var isToken: Bool {
    !isEmpty && utf8.allSatisfy { $0.isLetter || $0.isDigit || "!#$%&'*+-.^_`|~".utf8.contains($0) }
  }
}
