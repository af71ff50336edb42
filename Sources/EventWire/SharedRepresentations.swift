package import Broker
package import JSON
package import Signals

// The JSON that control events and the API's replies have in common.

extension Completion {
  /// The members of the object that describes a completion.
  package var members: JSON.Object {
    switch self {
    case .finished: ["status": "finished"]
    case .failure(let error): ["status": "failure", "error": error.json]
    }
  }
}

extension Demand {
  /// A number, or `"unlimited"`.
  package var json: JSON { count.map { JSON($0) } ?? "unlimited" }
}
