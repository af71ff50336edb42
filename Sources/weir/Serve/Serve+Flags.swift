import Access
import Core
import Curl
import HTTP
import JetStream
import SQLiteStore

extension Serve: Command {
  static let summary = """
    Usage: weir serve [FLAG...]

    Runs the server until SIGTERM or SIGINT.
    """

  static var flags: [Flag<Self>] {
    general + protocolFlags + clusterFlags + accessFlags + tokenFlags + clientFlags + limitFlags
  }

  private static var general: [Flag<Self>] {
    [
      .value(
        "host", "HOST", \.host, "IPv4 or IPv6 address to listen on (127.0.0.1)",
        expecting: "an address"
      ) { $0 },
      .number("port", \.port, in: 0...65535, "The port, or 0 for any that is free (8080)"),
      .number(
        "threads", \.threads, in: 1...1024, "Event loops (the usable cores, or the CPU limit)"),
      .text(
        "data", "DIR", \.storage.folder, "The folder of the store (weir-data)", expecting: "a path"),
      .toggle("memory", \.storage.isInMemory, "Store nothing, so that a restart empties Weir"),
      .value(
        "sync", "full|normal", \.storage.sync, "normal risks the last values in a power cut",
        expecting: "full or normal", parse: SQLiteStore.Sync.init),
      .text(
        "load", "FILE", \.definitionsPath, "Definitions, read at the start and on SIGHUP",
        expecting: "a path"),
      .text(
        "secrets", "DIR", \.secretsFolder, "A file for each secret, read likewise",
        expecting: "a path"),
      .toggle("demo", \.hasDemo, "Load the console's tour, of which nothing is stored"),
      .duration("linger", \.linger, atLeast: .zero, "How long what is unread is kept going (30s)"),
      .duration(
        "heartbeat", \.heartbeat, atLeast: .milliseconds(10),
        "How long a stream may be silent (15s)"),
      .value(
        "log", "text|json", \.logFormat, "The format of the log (text)", expecting: "text or json",
        parse: Logger.Format.init),
    ]
  }

  private static var protocolFlags: [Flag<Self>] {
    [
      Flag.text(
        "tls-cert", "FILE", \.protocols.certificateFile,
        "Speak TLS with this chain, read at the start and on SIGHUP", expecting: "a path"
      ).under("TLS and HTTP/2"),
      .text("tls-key", "FILE", \.protocols.keyFile, "Its key, read likewise", expecting: "a path"),
      .number(
        "max-http2-streams", \.protocols.maxHTTP2Streams, in: 1...1_000_000,
        "Open requests on one HTTP/2 connection (256)"),
    ]
  }

  private static var clusterFlags: [Flag<Self>] {
    var servers = Flag.list(
      "nats", "URLS", \Self.cluster.nats.urls, "Be a node of the cluster on these NATS servers",
      expecting: "URLs such as nats://10.0.0.5:4222 or tls://user:password@nats.example, "
        + "with any comma, slash or space in a password percent-encoded",
      parse: ServerURL.init)
    servers.isSecret = true
    return [
      servers.under("Cluster"),
      .number("replicas", \.cluster.replicas, in: 1...5, "How many copies JetStream keeps (1)"),
      .text(
        "nats-creds", "FILE", \.cluster.nats.credentials, "A user's credentials",
        expecting: "a path"),
      .text(
        "nats-ca", "FILE", \.cluster.nats.authorities, "Use TLS, and trust these (the system's)",
        expecting: "a path"),
      .text(
        "nats-cert", "FILE", \.cluster.nats.certificate, "A client certificate", expecting: "a path"
      ),
      .text(
        "nats-key", "FILE", \.cluster.nats.key, "Its key, if that is apart", expecting: "a path"),
      .capacity(
        "nats-max-bytes", \.cluster.maxBytes, atMost: 1 << 50,
        "What Weir's streams may take together"),
      .capacity(
        "snapshot-every", \.limits.journal, atMost: 1 << 40,
        "How much journal is kept for a slow node (64MiB)"),
    ]
  }

  private static var accessFlags: [Flag<Self>] {
    [
      Flag.text(
        "token", "TOKEN", \.access.token, "The admin token (made up where one is needed)",
        expecting: "printable ASCII without spaces", isSecret: true
      ) { (33...126).contains($0) }.under("Access"),
      Flag(
        name: "anonymous", placeholder: "RIGHTS",
        help: "The rights of a request with no token, as JSON"
      ) { serve, text throws(Mistake) in
        serve.access.anonymous = try AccessOptions.rights(in: text) { json throws(AccessError) in
          try Rights(json, ignoringUnknown: false)
        }
      },
      .toggle("open", \.access.isOpen, "Let anyone do anything, from any origin"),
      .list(
        "cors", "ORIGINS", \.access.origins, "Further origins whose pages may call Weir",
        expecting: "origins such as https://app.example with no path, or * or null",
        parse: AccessOptions.origin),
      .list(
        "allow-outbound", "HOSTS", \.outboundHosts, "Each HOST[:PORT] that http and sse may call",
        expecting: "hosts such as api.example or 10.0.0.5:8443, with no scheme, path or wildcard",
        parse: AllowedHost.init),
    ]
  }

  private static var tokenFlags: [Flag<Self>] {
    [
      Flag.jwtSecret(\.access.tokens.secret, "Accept HS256 tokens signed with this").under(
        "Users' tokens"),
      .text(
        "jwks", "URL|FILE", \.access.tokens.keysLocation, "Accept tokens signed with these keys",
        expecting: "a URL or a path"),
      .text(
        "oidc", "URL", \.access.tokens.oidcIssuer,
        "Accept the tokens of this OpenID Connect issuer",
        expecting: "a URL"),
      .text("jwt-issuer", "TEXT", \.access.tokens.issuer, "What iss must be", expecting: "text"),
      .text(
        "jwt-audience", "TEXT", \.access.tokens.audience, "What aud must be or hold",
        expecting: "text"),
      Flag(
        name: "rights", placeholder: "RIGHTS",
        help: "The rights of every token, in which a segment may be {CLAIM}"
      ) { serve, text throws(Mistake) in
        serve.access.tokens.rights = try AccessOptions.rights(in: text, by: RightsTemplate.init)
      },
      .text(
        "token-cookie", "NAME", \.access.tokens.cookie, "Also take a token from this cookie",
        expecting: "the name of a cookie", allowing: \.isToken),
    ]
  }

  private static var clientFlags: [Flag<Self>] {
    [
      Flag.number(
        "client-streams", \.limits.clientStreams, "Open subscriptions and uploads (10000)"
      )
      .under("Limits for each client"),
      .number("client-rate", \.limits.clientRate, "Requests a second (10000)"),
      .number("client-subjects", \.limits.clientSubjects, "Subjects created by first use (100000)"),
      .list(
        "trust-proxy", "ADDRESSES", \.access.proxies, "Proxies whose X-Forwarded-For is believed",
        expecting: "addresses such as 10.0.0.5, or ranges such as 10.0.0.0/8", parse: IPRange.init),
    ]
  }

  private static var limitFlags: [Flag<Self>] {
    let brief = Interval.milliseconds(100)
    return [
      Flag.size("max-value", \.limits.value, "A value, or a reply to http (1MiB)").under("Limits"),
      .size("max-body", \.limits.body, "A body, except on /stream (16MiB)"),
      .size("max-definition", \.limits.definition, "A definition (256KiB)"),
      .size("max-headers", \.limits.head, "The request line and headers (32KiB)"),
      .number("max-depth", \.limits.jsonDepth, in: 1...Limits.deepestJSON, "JSON nesting (256)"),
      .number(
        "max-nesting", \.limits.publisherDepth, in: 1...Limits.deepestPublishers,
        "Publishers nested in a definition (16)"),
      .number(
        "max-operators", \.limits.operators, in: 1...Limits.mostOperators,
        "Operators in a definition (256)"),
      .number(
        "max-steps", \.limits.expressionSteps, in: 1...1 << 30, "Steps of one evaluation (1000000)"),
      .capacity(
        "max-expression-memory", \.limits.expressionMemory, atMost: 1 << 30,
        "What one evaluation builds (16MiB)"),
      .capacity(
        "max-run-memory", \.limits.runMemory, atMost: 1 << 40, "What one run holds (64MiB)"),
      .capacity(
        "max-memory", \.limits.memory, atMost: 1 << 50,
        "Logs, runs, bodies and replies (512MiB, or half the memory limit)"),
      .capacity("max-disk", \.limits.disk, atMost: 1 << 50, "The store on disk (10GiB)"),
      .number("max-subjects", \.limits.subjects, "Subjects (1000000)"),
      .number("max-pipelines", \.limits.pipelines, "Pipelines (10000)"),
      .number("max-groups", \.limits.groups, "Groups (10000)"),
      .number("max-runs", \.limits.runs, "Runs of pipelines that have state (100000)"),
      .number("max-keys", \.limits.idempotencyKeys, "Idempotency keys (1000000)"),
      .number("max-streams", \.limits.streamsPerConnection, "Streams on one connection (64)"),
      .number("max-connections", \.limits.connections, "Connections (the limit on open files)"),
      .duration(
        "header-timeout", \.limits.headTimeout, atLeast: brief, "To send the headers (10s)"),
      .duration(
        "body-timeout", \.limits.bodyTimeout, atLeast: brief,
        "A body that stalls, except on /stream (60s)"),
      .duration(
        "idle-timeout", \.limits.idleTimeout, atLeast: brief, "A connection between requests (75s)"),
      .duration(
        "stall-timeout", \.limits.stallTimeout, atLeast: brief,
        "A subscriber that takes nothing (5m)"),
    ]
  }
}
