package import Core
import Log

/// How the cluster's pipelines have changed since the broker last asked.
package struct ClusterNews {
  package let version: UInt64
  /// Each that has changed, or whose lease has. `nil` if it was deleted.
  package let definitions: [Name: [UInt8]?]
  package let leases: [Name: Lease]
  /// They are now this node's alone, to delete once their subscribers have somewhere to go.
  package let retiredLogs: [Name]
  let node: UInt64

  package func isHeldHere(_ lease: Lease) -> Bool { lease.holder == node }
}

extension SubjectPort {
  package typealias Ruling = (Result<Bool, Refusal>) -> Void

  package var isClustered: Bool { hub.isClustered }

  /// Whether this node has ever caught up, and so has something to serve.
  package var hasJoined: Bool { hub.withTable { $0.cluster?.hasJoined ?? true } }

  /// Reports whether the last thing that it defines was there before.
  package func amend(_ amendment: Amendment, then completion: @escaping Ruling) {
    let isFull = hub.withTable { table in
      !table.hasRoom(toDefine: amendment.subjects.filter { $0.settings != nil }.map(\.pattern))
    }
    isFull ? completion(.failure(.tooManySubjects)) : propose(.amend(amendment), then: completion)
  }

  package func setConnected(
    _ isConnected: Bool, pipeline name: Name, then completion: @escaping Ruling
  ) {
    propose(.connect(name, isConnected), then: completion)
  }

  package func lease(of pipeline: Name) -> Lease? {
    hub.withTable { $0.cluster?.agreement.leases[pipeline] }
  }

  /// This node claims no lease of a pipeline that it leaves out.
  package func setLeftOut(_ isLeftOut: Bool, pipeline name: Name) {
    hub.withTable { table in
      if isLeftOut {
        table.cluster?.leftOut.insert(name)
      } else {
        table.cluster?.leftOut.remove(name)
      }
    }
  }

  package func takeClusterNews() -> ClusterNews? {
    hub.withTable { table in
      guard let cluster = table.cluster, cluster.hasJoined else { return nil }
      defer { (cluster.changed, cluster.retiredLogs) = ([], []) }
      let agreement = cluster.agreement
      return ClusterNews(
        version: agreement.version,
        definitions: Dictionary(
          uniqueKeysWithValues: cluster.changed.map { ($0, agreement.pipelines[$0]?.bytes) }),
        leases: cluster.changed.reduce(into: [:]) { $0[$1] = agreement.leases[$1] },
        retiredLogs: cluster.retiredLogs, node: cluster.node)
    }
  }

  func propose(_ motion: Motion, then completion: @escaping Ruling) {
    let completion = LoopBound(completion, on: loop)
    hub.withTable { $0.propose(motion, for: .reply { result in completion.send { $0(result) } }) }
  }
}
