import Core
package import Log
import Subjects

/// An id does not say which node has the connection, so an order for it goes to all of them.
extension BrokerPort {
  /// Completes with `nil` at once on a single node.
  func askPeers(
    _ order: Subscription.Order, of id: SubscriptionID, then completion: @escaping StatusCompletion
  ) {
    guard let replica = broker.replica.withLock({ $0 }) else { return completion(nil) }
    let completion = LoopBound(completion, on: loop)
    replica.send { replica in
      replica.askOthers(Packer.pack(id.description, order)) { answer in
        var unpacker = Unpacker(answer ?? [])
        let status = try? Subscription.Status(
          id: id, demand: Demand(unpacker.take()), delivered: unpacker.take(),
          missed: unpacker.take())
        completion.send { $0(status) }
      }
    }
  }

  func answerPeer(_ question: [UInt8], then reply: @escaping ([UInt8]) -> Void) {
    var unpacker = Unpacker(question)
    guard let id = (try? unpacker.take(String.self)).flatMap(SubscriptionID.init),
      let order = try? unpacker.take(Subscription.Order.self)
    else { return reply([]) }
    carryOutHere(order, for: id) { status in
      reply(status.map { Packer.pack($0.demand.available, $0.delivered, $0.missed) } ?? [])
    }
  }
}

extension Subscription.Order: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self =
      switch try unpacker.number() {
      case 0: .describe
      case 1: .request(Demand(try unpacker.take()))
      case 2: .cancel
      default: throw Unpacker.Damage()
      }
  }

  package func pack(into packer: inout Packer) {
    switch self {
    case .describe: packer.put(0)
    case .request(let demand): packer.put(1, demand.available)
    case .cancel: packer.put(2)
    }
  }
}
