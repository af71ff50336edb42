// swift-tools-version: 6.2

import Foundation
import PackageDescription

let languageFeatures: [SwiftSetting] = [
  .enableUpcomingFeature("ExistentialAny"),
  .enableUpcomingFeature("InternalImportsByDefault"),
  .enableUpcomingFeature("MemberImportVisibility"),
]

let settings: [SwiftSetting] =
  languageFeatures + [
    .enableExperimentalFeature("Lifetimes"),
    // The tests, which are built for debugging, check exclusive access at run time. What is hot and
    // shared is marked `@inlinable`, since the only flag that optimises `package` code across targets,
    // `-enable-cmo-everything`, makes the build three times as long and then fails to link.
    .unsafeFlags(["-enforce-exclusivity=unchecked"], .when(configuration: .release)),
  ]

// glibc's malloc is slow when a whole group of requests is freed at once, so mimalloc 2 replaces it.
// Debian 13 has mimalloc 3 instead, which never reuses a large block that another thread has freed.
let allocator: [LinkerSetting] = ["x86_64", "aarch64"]
  .filter { FileManager.default.fileExists(atPath: "/usr/lib/\($0)-linux-gnu/libmimalloc.so.2") }
  .map { _ in .linkedLibrary(":libmimalloc.so.2", .when(configuration: .release)) }

func library(_ name: String, imports: [Target.Dependency] = []) -> Target {
  .target(name: name, dependencies: imports, swiftSettings: settings)
}

func tests(of name: String, with others: [Target.Dependency] = [], excluding data: [String] = [])
  -> Target
{
  .testTarget(
    name: "\(name)Tests", dependencies: [.target(name: name), "TestSupport"] + others,
    exclude: data,
    swiftSettings: settings)
}

// Each target imports only targets above it. docs/architecture.md says what each is for.
let package = Package(
  name: "weir",
  // These are for WeirClient. The server builds only on Linux.
  platforms: [.macOS(.v13), .iOS(.v16), .tvOS(.v16), .watchOS(.v9), .visionOS(.v1)],
  products: [
    .executable(name: "weir", targets: ["weir"]),
    .library(name: "WeirClient", targets: ["WeirClient"]),
  ],
  targets: [
    .systemLibrary(name: "CZlib", pkgConfig: "zlib", providers: [.apt(["zlib1g-dev"])]),
    .systemLibrary(name: "CTime"),
    .target(name: "CFiber"),
    library("Core", imports: ["CZlib", "CTime", "CFiber"]),
    library("JSON", imports: ["Core"]),
    .systemLibrary(name: "CPCRE2", pkgConfig: "libpcre2-8", providers: [.apt(["libpcre2-dev"])]),
    library("JQ", imports: ["Core", "JSON", "CPCRE2"]),
    .systemLibrary(name: "CCrypto", pkgConfig: "libcrypto", providers: [.apt(["libssl-dev"])]),
    library("Secrets", imports: ["Core", "JSON", "CCrypto"]),
    library("Signals", imports: ["Core", "JSON"]),
    .systemLibrary(name: "CPrefetch"),
    library("Streams", imports: ["Core", "JSON", "Secrets", "Signals", "CPrefetch"]),
    library("Bodies", imports: ["Core", "JSON", "CZlib"]),
    .plugin(name: "ListEntries", capability: .buildTool()),
    .target(
      name: "Operators",
      dependencies: ["Core", "JSON", "JQ", "Secrets", "Signals", "Streams", "Bodies"],
      swiftSettings: settings,
      plugins: ["ListEntries"]),
    library("Log", imports: ["Core", "JSON", "Signals"]),
    library("Users", imports: ["Core", "Signals", "Log"]),
    library("Subjects", imports: ["Core", "Signals", "Log"]),
    library("LocalLog", imports: ["Core", "Log", "Subjects"]),
    library(
      "Broker",
      imports: [
        "Core", "JSON", "JQ", "CCrypto", "Secrets", "Signals", "Streams", "Operators", "Log",
        "Users", "Subjects",
      ]),
    library(
      "Simulation",
      imports: [
        "Core", "JSON", "Signals", "Streams", "Operators", "Log", "Subjects", "LocalLog", "Broker",
        "Secrets",
      ]),
    library("Journal", imports: ["Core", "Log"]),
    library(
      "Cluster",
      imports: [
        "Core", "JSON", "Signals", "Streams", "Operators", "Log", "Subjects", "Broker", "Journal",
        "Users",
      ]),
    library("EventWire", imports: ["Core", "JSON", "Signals", "Log", "Subjects", "Broker"]),
    library("Transport", imports: ["Core"]),
    library("HTTP", imports: ["Core", "Transport"]),
    library("HTTP1", imports: ["Core", "Transport", "HTTP"]),
    .systemLibrary(
      name: "CNghttp2", pkgConfig: "libnghttp2", providers: [.apt(["libnghttp2-dev"])]),
    library("HTTP2", imports: ["Core", "Transport", "HTTP", "CNghttp2"]),
    library("Access", imports: ["Core", "JSON", "Secrets", "Users"]),
    .plugin(name: "EmbedFiles", capability: .buildTool()),
    .target(name: "Assets", swiftSettings: settings, plugins: ["EmbedFiles"]),
    library(
      "API",
      imports: [
        "Core", "JSON", "Signals", "Streams", "Operators", "Log", "Subjects", "Broker", "Bodies",
        "Simulation", "EventWire", "HTTP", "Access", "Assets", "Secrets", "Users",
      ]),
    .systemLibrary(
      name: "CLibevent", pkgConfig: "libevent_core", providers: [.apt(["libevent-dev"])]),
    library("Reactor", imports: ["Core", "Transport", "CLibevent"]),
    .systemLibrary(name: "CSSL", pkgConfig: "libssl", providers: [.apt(["libssl-dev"])]),
    library("TLS", imports: ["Core", "Transport", "CSSL"]),
    .systemLibrary(
      name: "CCurl", pkgConfig: "libcurl", providers: [.apt(["libcurl4-openssl-dev"])]),
    library("Curl", imports: ["Core", "Signals", "Streams", "HTTP", "Reactor", "CCurl"]),
    .systemLibrary(name: "CSQLite", pkgConfig: "sqlite3", providers: [.apt(["libsqlite3-dev"])]),
    library("SQLiteStore", imports: ["Core", "JSON", "Signals", "Log", "CSQLite"]),
    .systemLibrary(name: "CNATS", pkgConfig: "libnats", providers: [.apt(["libnats-dev"])]),
    library("JetStream", imports: ["Core", "JSON", "Log", "Journal", "CNATS"]),
    .systemLibrary(name: "CProcess"),
    library(
      "ClientCommands",
      imports: ["Core", "JSON", "Signals", "Streams", "Bodies", "Reactor", "Curl", "CProcess"]),
    .executableTarget(
      name: "weir",
      dependencies: [
        "Core", "JSON", "Signals", "Streams", "Operators", "Log", "Subjects", "Broker", "Bodies",
        "Transport", "HTTP", "HTTP1", "HTTP2", "TLS",
        "Access", "Assets", "API", "Reactor", "Curl", "SQLiteStore", "JetStream", "LocalLog",
        "Simulation", "Journal", "Cluster", "Secrets", "Users", "CProcess",
        "ClientCommands",
      ],
      swiftSettings: settings,
      linkerSettings: allocator + [
        // The binary then runs where Swift is not installed, and calls the runtime directly.
        .unsafeFlags(["-static-stdlib"], .when(configuration: .release))
      ]),

    // Other packages depend on this, so it has no unsafe flags and imports nothing of the server.
    .target(name: "WeirClient", swiftSettings: languageFeatures),

    .target(
      name: "TestSupport", dependencies: ["Core"], path: "Tests/TestSupport",
      swiftSettings: settings),
    tests(of: "Core"),
    tests(of: "JSON"),
    tests(of: "JQ"),
    tests(of: "Secrets"),
    tests(of: "Streams"),
    tests(of: "Operators", excluding: ["Cases"]),
    tests(of: "Log"),
    tests(of: "Users"),
    tests(of: "SQLiteStore"),
    tests(of: "Broker", with: ["SQLiteStore", "Simulation", "Cluster"]),
    tests(of: "Subjects", with: ["LocalLog"]),
    tests(of: "Journal"),
    tests(of: "Bodies"),
    tests(of: "HTTP"),
    tests(of: "HTTP1"),
    tests(of: "Access"),
    tests(of: "API"),
    tests(of: "Reactor"),
  ]
)

// It has no main function without libFuzzer, so only scripts/fuzz builds it.
if Context.environment["WEIR_FUZZ"] != nil {
  package.targets.append(
    .executableTarget(
      name: "Fuzz",
      dependencies: [
        "Core", "JSON", "Signals", "Streams", "Operators", "Log", "Subjects", "Broker", "Bodies",
        "Transport", "HTTP", "HTTP1",
        "Access", "API", "LocalLog", "Simulation",
      ],
      path: "Tests/Fuzz", exclude: ["seeds.py"],
      swiftSettings: settings + [.unsafeFlags(["-parse-as-library"])]))
}
