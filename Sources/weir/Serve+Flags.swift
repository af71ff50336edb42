import Core
import Curl
import SQLiteStore

extension Serve: Command {
  static let summary = "Usage: weir serve [FLAG...]\n\nRuns the server until SIGTERM or SIGINT."

  static var flags: [Flag<Self>] {
    [
      .value(
        "host", "HOST", \.host, "The IPv4 or IPv6 address to listen on (127.0.0.1)",
        expecting: "an address"
      ) { $0 },
      .number("port", \.port, in: 0...65535, "The port, or 0 for any that is free (8080)"),
      .number("threads", \.threads, in: 1...1024, "Event loops (one for each usable core)"),
      .value(
        "data", "DIR", \.storage.folder, "The folder of the store (weir-data)", expecting: "a path"
      ) { $0.isEmpty ? nil : $0 },
      .toggle("memory", \.storage.isInMemory, "Store nothing, so that a restart empties Weir"),
      .value(
        "sync", "full|normal", \.storage.sync,
        "With normal, a power cut can lose the last values (full)", expecting: "full or normal",
        parse: SQLiteStore.Sync.init),
      .duration(
        "linger", \.linger, atLeast: .zero,
        "How long a shared run or an unused subject outlasts its readers (30s)"),
      .duration(
        "heartbeat", \.heartbeat, atLeast: .milliseconds(10),
        "How long a stream may be silent (15s)"),

      .value(
        "token", "TOKEN", \.token, "The admin token (made up unless the host is loopback)",
        expecting: "printable ASCII without spaces"
      ) { text in
        !text.isEmpty && text.utf8.allSatisfy { (33...126).contains($0) } ? text : nil
      },
      .toggle("open", \.isOpen, "Let anyone do anything, from any origin"),
      Flag(
        name: "cors", placeholder: "ORIGINS",
        help: "Further origins whose pages may call Weir, with commas between",
        expectation: "origins such as https://app.example with no path, or * or null"
      ) { serve, text in
        let origins = text.split { $0 == "," || $0 == " " }.map {
          String($0.last == "/" ? $0.dropLast() : $0)
        }
        serve.origins += origins
        return !origins.isEmpty
          && origins.allSatisfy { $0 == "*" || $0 == "null" || $0.count { $0 == "/" } == 2 }
      },
      Flag(
        name: "allow-outbound", placeholder: "HOSTS",
        help: "Each HOST[:PORT] that http and sse may call, with commas between (none)",
        expectation: "hosts such as api.example or 10.0.0.5:8443, with no scheme, path or wildcard"
      ) { serve, text in
        let hosts = text.split { $0 == "," || $0 == " " }.map { AllowedHost(String($0)) }
        serve.outboundHosts += hosts.compactMap(\.self)
        return !hosts.isEmpty && hosts.allSatisfy { $0 != nil }
      },

      .size("max-value", \.limits.value, "The largest value (1MiB)"),
      .size("max-body", \.limits.body, "The largest body, except on /stream (16MiB)"),
      .size("max-definition", \.limits.definition, "The largest definition (256KiB)"),
      .size("max-headers", \.limits.head, "The largest request line and headers (32KiB)"),
      .size(
        "max-memory", \.limits.memory, atMost: 1 << 50, "What all logs may hold in memory (512MiB)"),
      .size("max-disk", \.limits.disk, atMost: 1 << 50, "What the store may take on disk (10GiB)"),
      .number("max-subjects", \.limits.subjects, "Subjects (1000000)"),
      .number("max-pipelines", \.limits.pipelines, "Pipelines (10000)"),
      .number("max-runs", \.limits.runs, "Runs of pipelines that have state (100000)"),
      .number("max-keys", \.limits.idempotencyKeys, "Idempotency keys (1000000)"),
      .number("max-streams", \.limits.streamsPerConnection, "Streams on one connection (64)"),
    ]
  }

  static var unavailable: [String: String] {
    let cluster = "is not available: this version runs on one machine. Leave it out."
    let access = "is not available: this version has only --token and --open."
    let other = "is not available in this version. Leave it out."
    return [
      "nats": cluster, "replicas": cluster,
      "jwt-secret": access, "anonymous": access,
      "load": other, "demo": other, "log": other,
    ]
  }
}
