import Core
import JSON
package import Secrets

/// A use of a secret, and where a definition has it.
package struct SecretMention: Sendable {
  package let use: SecretUse
  let node: DefinitionNode

  /// Throws unless the secret is set, and is fit for its role.
  package func require(in store: SecretStore) throws(DefinitionError) {
    do { try store.value(for: use) } catch { throw node.error(error.message) }
  }
}

extension DefinitionNode {
  /// Reads `{"$secret": …}`. It is `nil` if this is no object with that member.
  package func secret(as role: SecretUse.Role) throws(DefinitionError) -> SecretMention? {
    guard json[SecretReference.marker] != nil else { return nil }
    try checkMembers(among: [SecretReference.marker, "prefix"])
    _ = try self["prefix"]?.string()
    guard let reference = SecretReference(json) else {
      // It is not quoted, since it may be the secret itself.
      throw error("\"$secret\" takes the name of a secret, which has only A-Z, 0-9 and _.")
    }
    return SecretMention(use: SecretUse(reference, as: role), node: self)
  }

  /// Reads a member `secret`: one reference, or an array of them.
  package func secrets(as role: SecretUse.Role) throws(DefinitionError) -> [SecretMention] {
    let nodes = json.array == nil ? [self] : try elements()
    guard !nodes.isEmpty else { throw error("Give at least one secret.") }
    return try nodes.map { node throws(DefinitionError) in
      guard let mention = try node.secret(as: role) else {
        throw node.error(
          #"Expected {"$secret": "NAME"}. Definitions are stored and shown, so they hold no secret."#
        )
      }
      return mention
    }
  }

  /// Throws at the first `{"$secret": …}` in here that is not one of these. What `$literal` wraps is
  /// only data.
  package func refuseSecrets(except mentions: [SecretMention] = []) throws(DefinitionError) {
    let allowed = Set(mentions.map(\.node.pointer))
    var nodes = [self]
    while let node = nodes.popLast() {
      if node.json[SecretReference.marker] != nil {
        guard allowed.contains(node.pointer) else {
          throw node.error("A secret can only be a header's value, a whole url, or a \"secret\".")
        }
      } else if node.json.array != nil {
        nodes += try node.elements().reversed()
      } else if node.json.object != nil, node.only("$literal") == nil {
        nodes += try node.members().reversed().map(\.node)
      }
    }
  }
}
