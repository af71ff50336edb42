import Core
import JSON
package import Log
import Operators
import Signals
import Subjects

/// A lease as this node has to honour it.
struct Tenure {
  let lease: Lease
  let isHeldHere: Bool
}

extension BrokerPort {
  /// Completes once this node has all that any node had acknowledged by the call, or cannot tell.
  package func catchUp(then completion: @escaping (StoreError?) -> Void) {
    subjects.save { [self] error in
      followCluster()
      completion(error)
    }
  }

  /// Brings the pipelines into line with the journal. Runs that this starts stay on this loop.
  package func followCluster() {
    let (restarted, retired) = broker.definitions.withLock { definitions -> ([Name], [Name]) in
      guard let news = subjects.takeClusterNews() else { return ([], []) }
      broker.clusterVersion.withLock { $0 = news.version }
      let file = Definitions(
        pipelines: news.definitions.compactMapValues { $0.map(JSON.init(minified:)) })
      var restarted = news.definitions.keys.filter { file.pipelines[$0] == nil }
      for name in restarted { remove(name, from: &definitions) }
      for (name, node) in file.inOrder(from: file.pipelines.keys.sorted()) {
        let tenure = news.leases[name].map { Tenure(lease: $0, isHeldHere: news.isHeldHere($0)) }
        if follow(node.json, as: name, under: tenure, among: &definitions) {
          restarted.append(name)
        }
      }
      return (restarted, news.retiredLogs)
    }
    if !restarted.isEmpty { updateSubscribers(of: restarted) {} }
    for log in retired { subjects.submit(Change(to: log, ending: .deleted)) { _ in } }
  }

  /// Another node may have the run, so this goes by its last commit.
  func requireNoLoss(ofLeasedRun name: Name, under pipeline: Pipeline) throws(BrokerError) {
    try pipeline.requireNoLoss(of: subjects.lease(of: name)?.checkpoint?.state, inRunOf: name)
  }

  /// Gives a pipeline the log of its lease, and starts or stops its run here. Returns whether the
  /// log is another than before.
  @discardableResult
  func honour(_ tenure: Tenure, in state: inout StoredPipeline.State, of stored: StoredPipeline)
    -> Bool
  {
    guard let pipeline = state.pipeline else { return false }
    let (lease, instance) = (tenure.lease, PipelineInstance(pipeline, named: stored.name))
    let old = state.standingLog
    var log = old ?? SharedLog(subject: lease.log, run: nil, isConnected: false)
    if log.term != lease.term {
      log.run?.send { $0.retire() }
      log = SharedLog(subject: lease.log, run: nil, isConnected: false, term: lease.term)
      if tenure.isHeldHere, lease.isConnected {
        let run = SharedRun(
          instance, of: stored, into: lease.log, permit: RunPermit(exceeding: broker),
          places: lease.checkpoint.map { SourcePositions(stored: $0.places) } ?? SourcePositions(),
          fence: Fence(pipeline: stored.name, term: lease.term), port: self)
        if let checkpoint = lease.checkpoint, let state = checkpoint.state {
          run.connect(restoring: state, isEdited: checkpoint.fingerprint != pipeline.fingerprint)
        } else if let start = broker.restartStarts.withLock({ $0[stored.name] }) {
          run.connect(from: .from(start))
        } else {
          // A checkpoint of no definition is what a redefinition leaves.
          let isEdited = lease.checkpoint?.fingerprint == 0
          run.connect(from: isEdited ? pipeline.beginningAfterEdit : .formerPositions)
        }
        log.run = LoopBound(run, on: loop)
      }
    }
    log.isConnected = lease.isConnected
    state.standingLog = log
    return old?.subject != lease.log
  }

  /// Returns whether its subscribers have to start again.
  private func follow(
    _ definition: JSON, as name: Name, under tenure: Tenure?,
    among definitions: inout [Name: Pipeline]
  ) -> Bool {
    let pipeline: Pipeline
    do {
      pipeline = try Pipeline(
        definition, limits: broker.limits, library: Library(definitions, defining: name))
    } catch {
      services.log(
        "this node leaves out the pipeline \(name). Give every node the same release and limits. At \(error.pointer.quoted): \(error.message)",
        true)
      subjects.setLeftOut(true, pipeline: name)
      remove(name, from: &definitions)
      return true
    }
    subjects.setLeftOut(false, pipeline: name)
    definitions[name] = pipeline
    if install(pipeline, as: name, permit: nil, from: tenure.map(RunHistory.lease)) { return true }
    guard let tenure, let stored = broker.pipeline(named: name) else { return false }
    return stored.state.withLock { state in
      let isNewLog = honour(tenure, in: &state, of: stored)
      if isNewLog { state.beginGeneration(because: .restarted) }
      return isNewLog
    }
  }
}
