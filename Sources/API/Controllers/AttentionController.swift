import Broker
import Core
import HTTP
import JSON
import Signals
import Subjects

/// Names what an operator should look at: stalled runs, readers that hold values, and groups whose
/// values keep failing or are dead.
final class AttentionController {
  /// The most that the reply names of each kind.
  private static let maxItems = 20
  /// A cluster may need a request to another node for each group, so it asks only this many.
  private static let maxGroupsInCluster = 256
  /// A failure or two is normal for a value, so its group is named only from this attempt on.
  private static let minFailedAttempts = 3

  private let port: BrokerPort
  private let replies: ReplySender

  init(port: BrokerPort, replies: ReplySender) {
    self.port = port
    self.replies = replies
  }

  func describe(_ request: Request) {
    let limit = port.broker.topology.isCluster ? Self.maxGroupsInCluster : .max
    port.groups.statuses(of: port.broker.groups.names(after: nil, limit: limit)) { [self] groups in
      replies.send(to: request) { [self] in
        [
          "stalled": stalledRuns(), "holding": holdingReaders(),
          "failing": failingValues(in: groups), "dead": deadValues(in: groups),
        ]
      }
    }
  }

  private func stalledRuns() -> JSON {
    list(port.broker.pipelines.stalledAnywhere) { stall in
      ["pipeline": JSON(textOf: stall.pipeline), "error": stall.error.json]
    }
  }

  private func holdingReaders() -> JSON {
    let worstFirst = port.subjects.directory.backlogs.sorted {
      ($1.blocked, $1.bytes, $0.reader) < ($0.blocked, $0.bytes, $1.reader)
    }
    return list(worstFirst) { backlog in
      let group = backlog.reader.group
      let reader: JSON = [
        group == nil ? "pipeline" : "group": JSON(textOf: group ?? backlog.reader)
      ]
      return reader.adding(["bytes": JSON(backlog.bytes), "blocked": JSON(backlog.blocked)])
    }
  }

  private func failingValues(in groups: [Name: GroupStatus]) -> JSON {
    let failures = groups.compactMapValues(\.lastFailure)
      .filter { $0.value.attempt >= Self.minFailedAttempts }
    return list(failures.sorted { $0.key < $1.key }) {
      $0.value.json.adding(["group": JSON(textOf: $0.key)])
    }
  }

  private func deadValues(in groups: [Name: GroupStatus]) -> JSON {
    let worstFirst = groups.filter { $0.value.dead > 0 }.sorted {
      ($1.value.dead, $0.key) < ($0.value.dead, $1.key)
    }
    return list(worstFirst) { ["group": JSON(textOf: $0.key), "dead": JSON($0.value.dead)] }
  }

  private func list<Item>(_ items: [Item], json: (Item) -> JSON) -> JSON {
    ["items": .array(items.prefix(Self.maxItems).map(json)), "total": JSON(items.count)]
  }
}
