/// Every bound on what a client can make Weir hold or do. Sizes are in bytes.
package struct Limits: Sendable {
  /// The most that the three limits on nesting can be raised to, with the stack that a thread has.
  package static let deepestJSON = 1024
  package static let deepestPublishers = 64
  package static let mostOperators = 1024

  package var value = 1 << 20
  package var body = 16 << 20
  package var definition = 256 << 10
  /// The request line and the headers together.
  package var head = 32 << 10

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
  /// How much a cluster's journal grows, at least, from one snapshot to the next.
  package var journal = 64 << 20

  /// The limit on open files comes first, unless this is lowered.
  package var connections = Int.max
  package var subjects = 1_000_000
  package var pipelines = 10_000
  package var runs = 100_000
  package var idempotencyKeys = 1_000_000
  package var streamsPerConnection = 64
  package var warningsPerSecond = 10

  package var headTimeout = Interval.seconds(10)
  package var bodyTimeout = Interval.seconds(60)
  /// Between requests. It is longer than the minute after which load balancers give up first.
  package var idleTimeout = Interval.seconds(75)
  /// For a socket that takes nothing, and for a reader that holds up a full subject.
  package var stallTimeout = Interval.minutes(5)

  package init() {}

  /// What runs may hold together. They take it from the logs' share of `memory`.
  package var allRunsMemory: Int { max(memory / 4 * 3, 1 << 20) }
}
