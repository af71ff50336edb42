package import Core
import Log

/// Brings one loop's requests to their groups, on whichever loop or node those are.
package struct GroupClient {
  package typealias Completion = (GroupReply) -> Void

  let context: LoopContext

  /// The completion is called once, on this loop, and perhaps before this returns.
  package func send(_ request: GroupRequest, to name: Name, then completion: @escaping Completion) {
    guard let stored = context.broker.groups[name] else {
      return completion(.refusal(.unknownGroup))
    }
    guard let group = stored.group else {
      return context.broker.topology.forward(
        request, toGroup: name, from: context.loop, then: completion)
    }
    send(request, to: group, then: completion)
  }

  /// Like `send`, for a request that another node has forwarded. It gives `false` unless the group is here.
  package func sendIfHere(
    _ request: GroupRequest, to name: Name, then completion: @escaping Completion
  ) -> Bool {
    guard let group = context.broker.groups[name]?.group else { return false }
    send(request, to: group, then: completion)
    return true
  }

  private func send(
    _ request: GroupRequest, to group: LoopBound<Group>, then completion: @escaping Completion
  ) {
    if let group = group.value(on: context.loop) { return group.handle(request, reply: completion) }
    let completion = LoopBound(completion, on: context.loop)
    group.send { $0.handle(request) { reply in completion.send { $0(reply) } } }
  }

  /// A group whose node cannot be reached has no status.
  package func statuses(of names: [Name], then completion: @escaping ([Name: GroupStatus]) -> Void)
  {
    var statuses: [Name: GroupStatus] = [:]
    var awaited = names.count
    guard awaited > 0 else { return completion(statuses) }
    for name in names {
      send(.describe, to: name) { reply in
        if case .status(let status) = reply { statuses[name] = status }
        awaited -= 1
        if awaited == 0 { completion(statuses) }
      }
    }
  }
}
