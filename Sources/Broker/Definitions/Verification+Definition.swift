import Core
import JSON
import Operators
package import Secrets

/// The setting `verify` from its JSON.
extension Verification {
  private enum SchemeName: String, CaseIterable {
    case github, stripe, slack, standard, hmac
  }

  /// Reads what `SubjectSettings.verify` holds. It is `nil` if this release does not know the scheme.
  package init?(stored json: [UInt8]) {
    try? self.init(DefinitionNode(JSON(minified: json)), requiringSecretsIn: .placeholders)
  }

  init(_ root: DefinitionNode, requiringSecretsIn store: SecretStore) throws(DefinitionError) {
    guard root.json.object != nil else {
      throw root.error("Expected an object with the members \"scheme\" and \"secret\".")
    }
    let scheme = try Self.scheme(in: root)
    let mentions = try root.required("secret").secrets(as: scheme.role)
    for mention in mentions { try mention.require(in: store) }
    self.init(scheme, secrets: mentions.map(\.use))
  }

  private static func scheme(in root: DefinitionNode) throws(DefinitionError) -> Scheme {
    let hmacMembers = ["header", "prefix", "encoding"]
    try root.checkMembers(among: ["scheme", "secret"] + hmacMembers)
    let name = try root.required("scheme").choice(of: SchemeName.self)
    for member in hmacMembers where name != .hmac {
      if let node = root[member] {
        throw node.error("\"\(member)\" needs \"scheme\": \"hmac\". Set that, or leave it out.")
      }
    }
    switch name {
    case .github: return .github
    case .stripe: return .stripe
    case .slack: return .slack
    case .standard: return .standard
    case .hmac:
      return try .hmac(
        header: root.required("header").headerName(), prefix: root["prefix"]?.string() ?? "",
        encoding: root["encoding"]?.choice(of: Encoding.self) ?? .hex)
    }
  }
}
