import Broker
import Core
import Subjects

/// Has the `always` runs that one change is about to edit stand still, on whichever nodes they are.
///
/// A run commits all that it has done as it stops. So the change is checked against the state that the
/// new definition goes on from, and no value goes through both. It belongs to the loop of the request.
final class RunStopper {
  /// A node that takes longer to stop a run loses it. One that takes longer to start it is not waited for.
  private static let timeout = Interval.seconds(3)
  private static let pollInterval = Interval.milliseconds(2)

  private let node: ClusterNode
  private let loop: Loop
  private var requested: Set<Name> = []

  init(of node: ClusterNode, on loop: Loop) {
    self.node = node
    self.loop = loop
  }

  /// Those of the runs that the change would end or edit which have yet to stop.
  func runsToStop(for change: DefinitionChange, among leases: [Name: Lease]) -> [Name] {
    change.pipelines.filter { $0.term != nil && leases[$0.name]?.stop?.isDone != true }.map(
      \.name)
  }

  /// Completes once each has stopped or has started again for another edit, or time is up.
  func stop(_ names: [Name], then completion: @escaping (Refusal?) -> Void) {
    requested.formUnion(names)
    request(.edit, of: names) { [self] result in
      guard case .success(let late) = result, !late.isEmpty else {
        return completion(result.refusal)
      }
      // A run that is only slow could otherwise commit state that the change was not checked against.
      request(.takeOverAndEdit, of: late) { completion($0.refusal) }
    }
  }

  /// Lets the runs go on. If they were edited, it completes once they have subscribed anew.
  func resume(afterEdit wereEdited: Bool, then completion: @escaping () -> Void) {
    let names = requested.sorted()
    guard !names.isEmpty else { return completion() }
    node.withLog { $0.proposals.proposeUntilApplied(.resume(names)) }
    guard wereEdited else { return completion() }
    wait(
      for: names, until: { !$0.isConnected || $0.hasCommitted }, deadline: loop.now + Self.timeout,
      then: { _ in completion() })
  }

  /// Completes with those that have not stopped in time.
  private func request(
    _ purpose: Lease.Stop.Purpose, of names: [Name],
    then completion: @escaping (Result<[Name], Refusal>) -> Void
  ) {
    node.propose(.stop(names, for: purpose), from: loop) { [self] result in
      if case .failure(let refusal) = result { return completion(.failure(refusal)) }
      wait(for: names, until: { $0.stop?.isDone != false }, deadline: loop.now + Self.timeout) {
        completion(.success($0))
      }
    }
  }

  /// Completes with those for which the condition still does not hold.
  private func wait(
    for names: [Name], until condition: @escaping (Lease) -> Bool, deadline: Instant,
    then completion: @escaping ([Name]) -> Void
  ) {
    let late = node.withLog { log in
      names.filter { log.state.pipelines.shared.leases[$0].map(condition) == false }
    }
    guard !late.isEmpty, loop.now < deadline else { return completion(late) }
    Timer(on: loop) { [self] in
      wait(for: names, until: condition, deadline: deadline, then: completion)
    }
    .set(after: Self.pollInterval)
  }
}

extension Result where Failure == Refusal {
  fileprivate var refusal: Refusal? {
    if case .failure(let refusal) = self { refusal } else { nil }
  }
}
