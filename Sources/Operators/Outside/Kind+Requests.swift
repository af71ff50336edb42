import Core
import JSON
import Secrets
package import Streams

extension Kind<RequestTemplate.Target> {
  /// Only the form is checked here. The server decides which hosts may be called.
  static let url = Self(.url) { node, compiler throws(DefinitionError) in
    if let secret = try compiler.secret(in: node, as: .url) { return .secret(secret) }
    return .url(
      try Computed(node, compiler: compiler) { node throws(DefinitionError) in try node.url() })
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

extension Kind<RequestTemplate.Headers> {
  /// An object of strings, numbers and booleans. `{"$jq": …}` may stand for the whole object, or
  /// for any of its values. So may `{"$secret": …}` for a value that is written out.
  static let headers = Self(.headers) { node, compiler throws(DefinitionError) in
    if let literal = node.only("$literal") {
      return RequestTemplate.Headers(plain: .constant(try literal.headers()))
    }
    if node.only("$jq") != nil {
      return RequestTemplate.Headers(
        plain: try Computed(node, compiler: compiler) { node throws(DefinitionError) in
          try node.headers()
        })
    }
    var plain: [Computed<OutboundHeader>] = []
    var secret: [(name: String, reference: SecretReference)] = []
    for (name, member) in try node.members() {
      try member.checkHeaderName(name)
      if let reference = try compiler.secret(in: member, as: .header) {
        secret.append((name, reference))
        continue
      }
      plain.append(
        try Computed(member, compiler: compiler) { node throws(DefinitionError) in
          try node.header(named: name)
        })
    }
    return RequestTemplate.Headers(plain: Computed(all: plain), secret: secret)
  }
}

extension Compiler {
  /// Reads `{"$secret": …}`, and notes that the definition needs it.
  fileprivate func secret(in node: DefinitionNode, as role: SecretUse.Role) throws(DefinitionError)
    -> SecretReference?
  {
    guard let mention = try node.secret(as: role) else { return nil }
    summary.secrets.append(mention)
    return mention.use.reference
  }
}

extension DefinitionNode {
  package func headerName() throws(DefinitionError) -> String {
    guard let name = json.string, name.isToken else { throw expected("the name of a header") }
    return name
  }

  /// For the member of `headers` that has this name.
  package func checkHeaderName(_ name: String) throws(DefinitionError) {
    guard name.isToken else { throw error("\(name.quoted) cannot be the name of a header.") }
  }

  package func url() throws(DefinitionError) -> String {
    guard let url = json.string, !url.hasControlCharacter,
      ["http://", "https://"].contains(where: url.prefix(8).lowercased().hasPrefix)
    else { throw expected("a URL that starts with http:// or https://") }
    return url
  }

  fileprivate func headers() throws(DefinitionError) -> [OutboundHeader] {
    try members().map { name, member throws(DefinitionError) in try member.header(named: name) }
  }

  /// The value stays out of the messages, since it may be a secret.
  package func header(named name: String) throws(DefinitionError) -> OutboundHeader {
    try checkHeaderName(name)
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
