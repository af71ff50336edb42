/// Every bound on what a client can make Weir hold or do. Sizes are in bytes.
package struct Limits: Sendable {
  /// The highest that `jsonDepth` may be set. This and the next two keep recursion within a
  /// thread's stack.
  package static let deepestJSON = 1024
  /// The highest that `publisherDepth` may be set.
  package static let deepestPublishers = 64
  /// The highest that `operators` may be set.
  package static let mostOperators = 1024

  /// One published value, minified.
  package var value = 1 << 20
  /// The body of one request.
  package var body = 16 << 20
  /// The definition of one pipeline.
  package var definition = 256 << 10
  /// The request line and the headers together.
  package var head = 32 << 10

  /// Arrays and objects nested in a value.
  package var jsonDepth = 256
  /// Publishers nested in a definition.
  package var publisherDepth = 16
  /// Operators in a definition.
  package var operators = 256

  /// Steps in one evaluation of an expression.
  package var expressionSteps = 1_000_000
  /// What one evaluation of an expression may build.
  package var expressionMemory = 16 << 20
  /// What one run may hold in buffers and accumulators.
  package var runMemory = 64 << 20
  /// What all logs and runs may hold in memory.
  package var memory = 512 << 20
  /// What the store may take on disk.
  package var disk = 10 << 30
  /// How much of a cluster's journal is kept for nodes that lag. Snapshots are at least this frequent.
  package var journal = 64 << 20

  /// Unless this is lowered, the process's limit on open files is reached first.
  package var connections = Int.max
  package var subjects = 1_000_000
  package var pipelines = 10_000
  package var groups = 10_000
  package var runs = 100_000
  package var idempotencyKeys = 1_000_000
  package var streamsPerConnection = 64
  /// The cursors that a reader of many subjects keeps when it could do without. A reader of a few
  /// busy subjects then need not make new ones all the time.
  package var cursorsPerReader = 64
  package var warningsPerSecond = 10

  /// The open subscriptions and uploads of one client.
  package var clientStreams = 10_000
  /// The requests of one client in a second.
  package var clientRate = 10_000
  /// The subjects that one client has created by first use.
  package var clientSubjects = 100_000

  package var headTimeout = Interval.seconds(10)
  package var bodyTimeout = Interval.seconds(60)
  /// How long a connection may be idle between requests. Load balancers usually close theirs after
  /// a minute, and this is longer so that they never reuse one that Weir is closing.
  package var idleTimeout = Interval.seconds(75)
  /// How long a socket may accept no data, or a reader may block a full subject.
  package var stallTimeout = Interval.minutes(5)

  package init() {}

  /// What all runs may hold together. It is part of `memory`, so the logs get less as runs grow.
  package var allRunsMemory: Int { max(memory / 4 * 3, 1 << 20) }
}
