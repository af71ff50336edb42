import Broker
import Journal

/// An order for a subscription on another node. An id does not say which node has the connection,
/// so it goes to all of them, outside the journal.
struct ForwardedOrder: Sendable {
  let id: SubscriptionID
  let order: Subscription.Order

  /// A node that does not have the subscription answers with no bytes.
  static func answer(with status: Subscription.Status?) -> [UInt8] {
    status.map { Packer.pack($0.demand.available, $0.delivered, $0.missed) } ?? []
  }

  func status(in answer: [UInt8]) -> Subscription.Status? {
    var unpacker = Unpacker(answer)
    return try? Subscription.Status(
      id: id, demand: Demand(unpacker.take()), delivered: unpacker.take(), missed: unpacker.take())
  }
}

extension ForwardedOrder: Packable {
  init(from unpacker: inout Unpacker) throws {
    id = try Unpacker.require(SubscriptionID(unpacker.take(String.self)))
    order =
      switch try unpacker.number() {
      case 0: .describe
      case 1: .request(Demand(try unpacker.take()))
      case 2: .cancel
      default: throw Unpacker.Damage()
      }
  }

  func pack(into packer: inout Packer) {
    packer.put(id.description)
    switch order {
    case .describe: packer.put(0)
    case .request(let demand): packer.put(1, demand.available)
    case .cancel: packer.put(2)
    }
  }
}
