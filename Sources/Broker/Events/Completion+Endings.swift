import Core
import JSON
package import Log
package import Signals
import Streams

extension Completion {
  package init(_ ending: Ending) {
    switch ending {
    case .finished: self = .finished
    case .failed(let error): self = .failure(StreamError(normalizing: JSON(minified: error)))
    case .deleted:
      self = .failure(StreamError(code: "deleted", message: "The subject was deleted."))
    }
  }
}

extension Ending {
  package init(_ completion: Completion) {
    switch completion {
    case .finished: self = .finished
    case .failure(let error): self = .failed(error: error.json.encoded)
    }
  }
}

extension StreamError {
  package static func missingClaim(_ claim: String) -> Self {
    Self(code: "forbidden", message: "The pipeline needs a token with the claim \(claim.quoted).")
  }

  static var noRoomForRun: Self {
    Self(code: "limit", message: "There is no room for another run.")
  }

  static var cancelled: Self { Self(code: "cancelled", message: "The subscription was cancelled.") }
  static var pipelineDeleted: Self { Self(code: "deleted", message: "The pipeline was deleted.") }
}
