import Core
import JSON
import Operators
import Secrets
import Streams

/// Where a group posts its values, and how it signs them.
struct PushTarget: Sendable {
  private static let largestConcurrency = 1000

  private(set) var timeout = Interval.seconds(15)
  private(set) var concurrency = 16
  /// As it was defined, with its defaults.
  let json: JSON
  /// All that it names.
  private(set) var secrets: [SecretMention] = []
  /// What all of its requests have in common.
  private var template = OutboundRequest(url: "")
  private var signingKeys: [SecretUse] = []

  init(_ root: DefinitionNode) throws(DefinitionError) {
    try root.checkMembers(among: ["url", "headers", "secret", "timeout", "concurrency"])
    timeout = try root["timeout"]?.duration(atLeast: .milliseconds(1)) ?? timeout
    if let node = root["concurrency"] {
      concurrency = try node.wholeNumber(atLeast: 1)
      guard concurrency <= Self.largestConcurrency else {
        throw node.expected("at most \(Self.largestConcurrency)")
      }
    }
    var members = root.json.object ?? [:]
    members["timeout"] = .string(timeout.description)
    members["concurrency"] = JSON(concurrency)
    json = .object(members)

    template.method = "POST"
    template.followsRedirects = false
    template.defaultHeaders = [("Content-Type", "application/json")]
    try readURL(root.required("url"))
    for (name, node) in try root["headers"]?.members() ?? [] { try readHeader(name, node) }
    let keys = try root["secret"]?.secrets(as: .standardKey) ?? []
    signingKeys = keys.map(\.use)
    secrets += keys
  }

  /// Checks what depends on this server: that its secrets are set, and that its host may be called.
  func check(at root: DefinitionNode, secrets store: SecretStore, outbound: any Outbound)
    throws(DefinitionError)
  {
    for secret in secrets { try secret.require(in: store) }
    guard outbound.allows(template.secretURL.flatMap(store.value(of:)) ?? template.url) else {
      throw try root.required("url").error(
        "Weir may not call this URL's host. To allow it, start the server with --allow-outbound HOST:PORT."
      )
    }
  }

  /// The request for one attempt.
  func request(for delivery: Delivery, at date: Timestamp, secrets store: SecretStore)
    throws(SecretError) -> OutboundRequest
  {
    let id = delivery.id.description
    let timestamp = Int(date.seconds)
    var request = template
    request.body = delivery.value
    request.headers += [("webhook-id", id), ("webhook-timestamp", String(timestamp))]
    guard !signingKeys.isEmpty else { return request }
    let signature = StandardWebhooks.signature(
      id: id, timestamp: timestamp, body: delivery.value,
      secrets: try signingKeys.map(store.value(for:)))
    request.headers.append(("webhook-signature", signature))
    return request
  }

  private mutating func readURL(_ node: DefinitionNode) throws(DefinitionError) {
    if let secret = try node.secret(as: .url) {
      template.secretURL = secret.use.reference
      secrets.append(secret)
    } else {
      template.url = try node.url()
    }
  }

  private mutating func readHeader(_ name: String, _ node: DefinitionNode) throws(DefinitionError) {
    try node.checkHeaderName(name)
    guard !["webhook-id", "webhook-timestamp", "webhook-signature"].contains(name.lowercased())
    else {
      throw node.error("Weir sets this header itself.")
    }
    if let secret = try node.secret(as: .header) {
      template.secretHeaders.append((name, secret.use.reference))
      secrets.append(secret)
    } else {
      template.headers.append(try node.header(named: name))
    }
  }
}
