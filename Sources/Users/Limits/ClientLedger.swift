package import Core
import Synchronization

/// One of the limits for each client. The raw values label a metric, and end the names of the flags.
package enum ClientLimit: String, CaseIterable, Error, Sendable {
  case rate, streams, subjects
}

/// Holds each client of this server to its limits. Any thread may use it, and its lock is a leaf.
///
/// A client is forgotten once it uses nothing and its rate has recovered, so the ledger grows with the
/// clients that are active, and not with all that were ever seen.
package final class ClientLedger: Sendable {
  private struct State {
    var clients: [ClientID: Client] = [:]
    /// The same clients, in the order in which they are looked at to be forgotten.
    var rotation = Deque<ClientID>()
    /// Who has created each subject.
    var creators: [Name: Client] = [:]
  }

  /// About what a client takes, beside the bytes of its `sub`.
  private static let clientFootprint = 192
  private static let creatorFootprint = 64

  private let limits: Limits
  private let memory: Gauge
  /// The nanoseconds between two requests at the allowed rate.
  private let requestInterval: Int
  private let state = Locked(State())
  private let createdSubjects = Gauge()
  private let refusals = Dictionary(
    uniqueKeysWithValues: ClientLimit.allCases.map { ($0, Gauge()) })

  package init(limits: Limits, memory: MemoryAccount) {
    self.limits = limits
    self.memory = memory[.bookkeeping]
    requestInterval = Interval.seconds(1).nanoseconds / limits.clientRate
  }

  package var clientCount: Int { state.withLock(\.clients.count) }

  package func refusalCount(for limit: ClientLimit) -> Int { refusals[limit]?.value ?? 0 }

  // MARK: Requests

  /// Counts a request, unless the client has made a second's worth more than its rate allows.
  ///
  /// - Parameter isRepeat: Whether the request has been counted already, and only needs its client.
  package func admitRequest(from id: ClientID, at now: Instant, isRepeat: Bool = false)
    throws(ClientLimit) -> Client
  {
    try state.withLock { state throws(ClientLimit) in
      let client = state.clients[id] ?? add(id, to: &state, at: now)
      guard !isRepeat else { return client }
      let nextArrival =
        max(client.theoreticalArrival.load(ordering: .relaxed), now.nanoseconds) + requestInterval
      guard nextArrival - now.nanoseconds <= requestInterval * limits.clientRate else {
        throw refusal(.rate)
      }
      client.theoreticalArrival.store(nextArrival, ordering: .relaxed)
      return client
    }
  }

  /// Counts a subscription or an upload, until `Client.closeStream`.
  package func openStream(for client: Client) throws(ClientLimit) {
    guard client.streams.add(1, ordering: .relaxed).newValue > limits.clientStreams else { return }
    client.closeStream()
    throw refusal(.streams)
  }

  // MARK: Subjects

  /// Counts subjects that a client is about to create, all of them or none.
  package func claim(_ subjects: Set<Name>, for client: Client) throws(ClientLimit) {
    try state.withLock { state throws(ClientLimit) in
      let new = subjects.filter { state.creators[$0] == nil }
      guard client.subjects.load(ordering: .relaxed) + new.count <= limits.clientSubjects else {
        throw refusal(.subjects)
      }
      for name in new { state.creators[name] = client }
      count(subjects: new.count, of: client)
    }
  }

  /// Notes that a subject has gone, or was not created after all. It takes no lock while no client has
  /// created any.
  package func release(_ subject: Name) {
    guard createdSubjects.value > 0 else { return }
    state.withLock { state in
      if let client = state.creators.removeValue(forKey: subject) {
        count(subjects: -1, of: client)
      }
    }
  }

  // MARK: Forgetting

  /// Looks at the next `count` clients, and forgets those that are idle. Returns whether any remain.
  package func forgetIdleClients(among count: Int, at now: Instant) -> Bool {
    state.withLock { state in
      forgetIdleClients(among: count, in: &state, at: now)
      return !state.clients.isEmpty
    }
  }

  private func forgetIdleClients(among count: Int, in state: inout State, at now: Instant) {
    for _ in 0..<min(count, state.rotation.count) {
      guard let id = state.rotation.popFirst() else { return }
      // A request, a stream and a subject each hold a reference, and new ones come only from here.
      if isKnownUniquelyReferenced(&state.clients[id]),
        state.clients[id]?.theoreticalArrival.load(ordering: .relaxed) ?? .min <= now.nanoseconds
      {
        state.clients[id] = nil
        memory.add(-Self.footprint(of: id))
      } else {
        state.rotation.append(id)
      }
    }
    if state.clients.isEmpty { state.clients = [:] }
  }

  private func add(_ id: ClientID, to state: inout State, at now: Instant) -> Client {
    // Looking at two for each that comes keeps up with any flood of new addresses.
    forgetIdleClients(among: 2, in: &state, at: now)
    let client = Client()
    state.clients[id] = client
    state.rotation.append(id)
    memory.add(Self.footprint(of: id))
    return client
  }

  private func count(subjects count: Int, of client: Client) {
    client.subjects.add(count, ordering: .relaxed)
    createdSubjects.add(count)
    memory.add(count * Self.creatorFootprint)
  }

  private func refusal(_ limit: ClientLimit) -> ClientLimit {
    refusals[limit]?.add(1)
    return limit
  }

  private static func footprint(of id: ClientID) -> Int {
    if case .user(let user) = id { clientFootprint + user.utf8.count } else { clientFootprint }
  }
}
