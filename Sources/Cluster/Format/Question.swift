import Broker
import Core
import Journal
import Users

/// What a node asks the others, outside the journal. All of them get it.
enum Question: Sendable {
  /// An id does not say which node has the subscription, so those that lack it answer with no bytes.
  case subscription(SubscriptionID, Subscription.Order)
  /// Only the node that has the group's lease answers.
  case group(Name, GroupRequest, holder: UInt64)
  /// Nobody answers this.
  case presence(PresenceMessage)
}

extension Question: Packable {
  init(from unpacker: inout Unpacker) throws {
    let tag = try unpacker.number()
    guard tag != 3 else {
      self = try .group(unpacker.take(), unpacker.take(), holder: unpacker.take())
      return
    }
    guard tag != 4 else {
      self = try .presence(unpacker.take())
      return
    }
    let id = try Unpacker.require(SubscriptionID(unpacker.take(String.self)))
    self =
      switch tag {
      case 0: .subscription(id, .describe)
      case 1: .subscription(id, .request(Demand(try unpacker.take())))
      case 2: .subscription(id, .cancel)
      default: throw Unpacker.Damage()
      }
  }

  func pack(into packer: inout Packer) {
    switch self {
    case .subscription(let id, .describe): packer.put(0, id.description)
    case .subscription(let id, .request(let demand)):
      packer.put(1, id.description, demand.available)
    case .subscription(let id, .cancel): packer.put(2, id.description)
    case .group(let name, let request, let holder): packer.put(3, name, request, holder)
    case .presence(let message): packer.put(4, message)
    }
  }
}

extension Subscription.Status {
  var answer: [UInt8] { Packer.pack(demand.available, delivered, missed) }

  init?(of id: SubscriptionID, in answer: [UInt8]) {
    var unpacker = Unpacker(answer)
    try? self.init(
      id: id, demand: Demand(unpacker.take()), delivered: unpacker.take(), missed: unpacker.take())
  }
}
