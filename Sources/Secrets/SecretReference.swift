import Core
package import JSON

/// `{"$secret": "NAME", "prefix": "…"}`: what a definition holds in place of a secret.
package struct SecretReference: Hashable, Sendable {
  /// The member that marks an object as a reference.
  package static let marker = "$secret"

  package let name: String
  /// The text that goes before the secret.
  package let prefix: String

  /// `nil` if the name is not valid, the prefix is not a string, or there is any other member.
  package init?(_ json: JSON) {
    guard let name = json[Self.marker]?.string, Self.isValid(name: name),
      let prefix = (json["prefix"] ?? "").string,
      json.object?.count == (json["prefix"] == nil ? 1 : 2)
    else { return nil }
    self.name = name
    self.prefix = prefix
  }

  /// A name has only `A-Z`, `0-9` and `_`, so that it is safe as the name of a file or a variable.
  package static func isValid(name: String) -> Bool {
    let capitals = UInt8(ascii: "A")...UInt8(ascii: "Z")
    return !name.isEmpty
      && name.utf8.allSatisfy { capitals.contains($0) || $0.isDigit || $0 == UInt8(ascii: "_") }
  }
}
