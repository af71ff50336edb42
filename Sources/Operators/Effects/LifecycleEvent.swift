import JSON
import Signals
import Streams

/// Something that happens to a stream, as an `Effect` sees it.
enum LifecycleEvent {
  case subscription
  /// The subscriber has asked for more values. `Int.max` is unlimited.
  case request(Int)
  case value(Item)
  case completion(Completion)
  case cancel

  var item: Item? { if case .value(let item) = self { item } else { nil } }

  var json: JSON {
    switch self {
    case .subscription: ["event": "subscription"]
    case .request(let count):
      ["event": "request", "data": count == .max ? "unlimited" : JSON(count)]
    case .value(let item): ["event": "value", "data": item.value]
    case .completion(.finished): ["event": "finish"]
    case .completion(.failure(let error)): ["event": "fail", "data": error.json]
    case .cancel: ["event": "cancel"]
    }
  }
}
