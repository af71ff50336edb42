import JSON
package import Signals

extension StreamError: Transferable {
  package static var blank: Self { Self(normalizing: .null) }

  package mutating func transfer(_ archive: Archive) {
    var value = json
    archive.transfer(&value)
    self = Self(normalizing: value)
  }
}

extension Completion: Transferable {
  package static var blank: Self { .finished }

  package mutating func transfer(_ archive: Archive) {
    var failure: StreamError? = if case .failure(let error) = self { error } else { nil }
    archive.transfer(&failure)
    self = failure.map(Self.failure) ?? .finished
  }
}
