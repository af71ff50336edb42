import Access
import Broker
import Core
import Subjects
import Users

/// A client may create only so many subjects by first use.
extension Grant {
  /// Counts those of the subjects that do not exist yet. If the request then fails, it must call
  /// `releaseUnused`.
  func claim(_ subjects: some Sequence<Name>, on port: BrokerPort) throws(ClientLimit) {
    guard let client else { return }
    let new = subjects.filter { !port.subjects.directory.has($0) }
    if !new.isEmpty { try port.broker.clients.claim(Set(new), for: client) }
  }

  func releaseUnused(_ subjects: some Sequence<Name>, on port: BrokerPort) {
    guard client != nil else { return }
    for name in subjects where !port.subjects.directory.has(name) {
      port.broker.clients.release(name)
    }
  }
}
