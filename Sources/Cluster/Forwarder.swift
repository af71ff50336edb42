import Broker
import Core
import Journal
import Log
import Users

/// Passes requests for subscriptions and groups between nodes, and tells them who is present here.
/// It belongs to the journal's loop.
final class Forwarder {
  /// Room in a message for the count of the bytes that follow.
  private static let partOverhead = 16

  /// The most bytes in one message, or `nil` while no other node can be reached.
  var messageLimit: Int?
  var hasLeft = false
  private let node: ClusterNode
  private let broker: Broker
  private let journal: any Journal
  private let catchUp: CatchUp
  private let loop: Loop
  private let gossip: PresenceGossip

  init(
    of node: ClusterNode, serving broker: Broker, through journal: any Journal, catchUp: CatchUp,
    on loop: Loop
  ) {
    self.node = node
    self.broker = broker
    self.journal = journal
    self.catchUp = catchUp
    self.loop = loop
    gossip = PresenceGossip(about: broker.presence, on: node.withLog(\.proposals.node))
  }

  // MARK: - Asking

  func forward(
    _ order: Subscription.Order, for id: SubscriptionID,
    then completion: @escaping (Subscription.Status?) -> Void
  ) {
    let question = Packer.pack(Question.subscription(id, order))
    func finish(with answer: [UInt8]?) {
      completion(answer.flatMap { Subscription.Status(of: id, in: $0) })
    }
    let asked = node.withLog(\.state.otherNodes)
    ask(question, of: asked.count) { [self] answer in
      guard answer == nil else { return finish(with: answer) }
      // The one that knows may have joined so lately that this node has yet to hear of it.
      catchUp.wait { [self] _ in
        let known = node.withLog(\.state.otherNodes)
        guard !known.isSubset(of: asked) else { return completion(nil) }
        ask(question, of: known.count, then: finish)
      }
    }
  }

  /// A long answer comes in parts, each of which begins with the number of bytes that follow it.
  func forward(
    _ request: GroupRequest, toGroup name: Name, then completion: @escaping (GroupReply) -> Void
  ) {
    let silence = GroupReply.refusal(.unavailable(StoreError("its node does not answer")))
    let holder = node.withLog { log in
      log.state.pipelines.shared.leases[Name(ofGroup: name)].flatMap {
        log.state.otherNodes.contains($0.holder) ? $0.holder : nil
      }
    }
    guard let holder, messageLimit != nil else { return completion(silence) }
    var answer: [UInt8] = []
    var awaited: Int?
    journal.ask(Packer.pack(Question.group(name, request, holder: holder))) { part in
      var unpacker = Unpacker(part ?? [])
      guard let rest = try? unpacker.take(Int.self), let bytes = try? unpacker.blob(),
        awaited ?? bytes.count + rest == bytes.count + rest
      else {
        completion(silence)
        return false
      }
      answer += bytes
      awaited = rest
      guard rest == 0 else { return true }
      unpacker = Unpacker(answer)
      completion((try? unpacker.take(GroupReply.self)) ?? silence)
      return false
    }
  }

  /// Called several times a second.
  func sharePresence() {
    // Until it has joined, this node would ignore the answers to its first request.
    let limit = node.hasJoined ? messageLimit : nil
    for message in gossip.tick(at: loop.now, messageLimit: limit) {
      journal.ask(Packer.pack(Question.presence(message))) { _ in false }
    }
  }

  /// Gives the first answer that is not empty.
  private func ask(
    _ question: [UInt8], of count: Int, then completion: @escaping ([UInt8]?) -> Void
  ) {
    guard count > 0, messageLimit != nil else { return completion(nil) }
    var awaited = count
    journal.ask(question) { answer in
      awaited -= 1
      if answer == [], awaited > 0 { return true }
      completion(answer == [] ? nil : answer)
      return false
    }
  }

  // MARK: - Answering

  func answer(_ bytes: [UInt8], by answer: @escaping ([UInt8]) -> Void) {
    // The asker waits for as many answers as there are nodes that have joined and not left.
    guard node.hasJoined, !hasLeft else { return }
    var unpacker = Unpacker(bytes)
    guard let port = broker.ports.first, let question = try? unpacker.take(Question.self) else {
      return answer([])
    }
    switch question {
    case .presence(let message):
      gossip.receive(message, at: loop.now)
    case .subscription(let id, let order):
      let answer = LoopBound(answer, on: loop)
      port.send {
        $0.subscriptions.carryOutHere(order, for: id) { status in
          answer.send { $0(status?.answer ?? []) }
        }
      }
    case .group(let name, let request, let holder):
      guard holder == node.withLog(\.proposals.node) else { return }
      let reply = LoopBound(
        { [self] (reply: GroupReply) in sendInParts(Packer.pack(reply), by: answer) }, on: loop)
      let serve = { [node] in
        port.send { port in
          node.catchUpPipelines(on: port)
          let isHere = port.groups.sendIfHere(request, to: name) { result in
            reply.send { $0(result) }
          }
          if !isHere {
            reply.send { $0(.refusal(.unavailable(StoreError("it is moving to another node")))) }
          }
        }
      }
      // The asker may have acknowledged a publish that this node has yet to apply.
      catchUp.wait { _ in serve() }
    }
  }

  private func sendInParts(_ bytes: [UInt8], by answer: ([UInt8]) -> Void) {
    guard let limit = messageLimit else { return }
    var rest = bytes[...]
    while !rest.isEmpty {
      let part = rest.prefix(max(1, limit - Self.partOverhead))
      rest = rest.dropFirst(part.count)
      answer(Packer.pack(rest.count, Blob(Array(part))))
    }
  }
}
