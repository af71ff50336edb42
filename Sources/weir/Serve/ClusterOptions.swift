import Broker
import CProcess
import Cluster
import Core
import Glibc
import JetStream
import Reactor
import Subjects

/// The flags of `weir serve` that make it a node of a cluster.
struct ClusterOptions {
  /// With less, the journal's part could not hold a few of the largest entries.
  private static let leastMaxBytes = 16 << 20

  var nats = NATSOptions()
  var replicas = 1
  /// 0 if the streams are to have no limits of Weir's making.
  var maxBytes = 0

  var isWanted: Bool { !nats.urls.isEmpty }

  func check(beside storage: Storage, hasDemo: Bool) throws(UsageError) {
    let own = [
      ("--replicas", replicas != 1), ("--nats-creds", nats.credentials != nil),
      ("--nats-ca", nats.authorities != nil), ("--nats-max-bytes", maxBytes != 0),
      ("--nats-cert", nats.certificate != nil), ("--nats-key", nats.key != nil),
    ]
    let others = [
      ("--data", storage.folder != nil), ("--memory", storage.isInMemory), ("--demo", hasDemo),
    ]
    if let (flag, _) = (isWanted ? others : own).first(where: \.1) {
      throw UsageError(
        isWanted
          ? "\(flag) is for a single node, and --nats for a cluster. Give one of the two."
          : "\(flag) does nothing without --nats.")
    }
    if (1..<Self.leastMaxBytes).contains(maxBytes) {
      throw UsageError(
        "--nats-max-bytes must be at least \(Self.leastMaxBytes.byteSizeDescription).")
    }
    if nats.key != nil, nats.certificate == nil {
      throw UsageError("--nats-key does nothing without --nats-cert.")
    }
  }

  /// Follows the journal on a thread of its own, from now on.
  func join(as node: ClusterNode, serving broker: Broker, logger: Logger) throws -> LoopBound<
    Replica
  > {
    try startBackgroundLoop { loop in
      do throws(NATSError) {
        let journal = try JetStreamJournal(
          nats, replicas: replicas, maxBytes: maxBytes > 0 ? maxBytes : nil, on: loop
        ) {
          Self.act(on: $0, logger: logger)
        }
        return node.join(journal, serving: broker, on: loop)
      } catch {
        throw UsageError(error.description)
      }
    }
  }

  private static func act(on notice: JetStreamJournal.Notice, logger: Logger) {
    switch notice {
    case .info(let message): logger.log(.info, message)
    case .warning(let message): logger.log(.warning, message)
    case .refusal(let message):
      logger.log(.error, message)
      _exit(1)
    case .divergence(let message):
      // Streams break off as on a crash, and so resume by their ids, or are told that they cannot.
      logger.log(.error, "\(message), so it starts again")
      restart()
    }
  }

  /// Replaces the process with a fresh Weir. The sockets of libcurl and libnats would outlive that.
  private static func restart() -> Never {
    // With descriptors of its own, this thread inherits none that the others open meanwhile, and
    // closes none under them. Linux before 5.9 cannot do that.
    let first = STDERR_FILENO + 1
    if close_range(UInt32(first), .max, Int32(CLOSE_RANGE_UNSHARE)) != 0 { closefrom(first) }
    execv("/proc/self/exe", CommandLine.unsafeArgv)
    _exit(1)
  }
}

extension LoopBound<Replica> {
  /// Blocks until the cluster has agreed on a token. No request can be judged before then.
  func adminToken(proposing token: String) -> String {
    let agreed = Locked<String?>(nil)
    send { $0.agree(onAdminToken: token) { token in agreed.withLock { $0 = token } } }
    while true {
      if let token = agreed.withLock({ $0 }) { return token }
      usleep(5000)
    }
  }
}
