package import Core
package import JSON
package import Signals

/// A value that can be part of a snapshot.
package protocol Transferable {
  /// A placeholder to restore into, as for each element of an array.
  static var blank: Self { get }

  /// Hands each field to the archive, which saves it or overwrites it.
  mutating func transfer(_ archive: Archive)
}

extension Bool: Transferable {
  package static var blank: Self { false }
  package mutating func transfer(_ archive: Archive) { self = archive.exchange(self) }
}

extension UInt64: Transferable {
  package static var blank: Self { 0 }
  package mutating func transfer(_ archive: Archive) { self = archive.exchange(self) }
}

extension Int: Transferable {
  package static var blank: Self { 0 }

  package mutating func transfer(_ archive: Archive) {
    self = Int(truncatingIfNeeded: archive.exchange(UInt64(truncatingIfNeeded: self)))
  }
}

extension String: Transferable {
  package static var blank: Self { "" }

  package mutating func transfer(_ archive: Archive) {
    self = String(utf8: archive.exchange(Array(utf8)))
  }
}

extension Interval: Transferable {
  package static var blank: Self { .zero }
  package mutating func transfer(_ archive: Archive) { archive.transfer(&nanoseconds) }
}

extension Timestamp: Transferable {
  package static var blank: Self { .earliest }
  package mutating func transfer(_ archive: Archive) { archive.transfer(&microseconds) }
}

/// Only a reading of `Context.now` keeps its meaning in a restored run.
extension Instant: Transferable {
  package static var blank: Self { Self(nanoseconds: 0) }

  package mutating func transfer(_ archive: Archive) {
    archive.transfer(&nanoseconds)
    archive.require(nanoseconds >= 0)
  }
}

extension JSON: Transferable {
  package static var blank: Self { .null }

  package mutating func transfer(_ archive: Archive) {
    let text = archive.exchange(encoded)
    if archive.isRestoring { self = JSON(minified: text) }
  }
}

extension Optional: Transferable where Wrapped: Transferable {
  package static var blank: Self { nil }

  package mutating func transfer(_ archive: Archive) {
    self = archive.exchange(self != nil) ? self ?? Wrapped.blank : nil
    self?.transfer(archive)
  }
}

extension Array: Transferable where Element: Transferable {
  package static var blank: Self { [] }

  package mutating func transfer(_ archive: Archive) {
    let count = archive.exchange(count: count)
    if archive.isRestoring { self = (0..<count).map { _ in .blank } }
    for index in indices { self[index].transfer(archive) }
  }
}

extension Deque: Transferable where Element: Transferable {
  package static var blank: Self { Self() }

  package mutating func transfer(_ archive: Archive) {
    var elements = Array(self)
    archive.transfer(&elements)
    guard archive.isRestoring else { return }
    self = Self()
    for element in elements { append(element) }
  }
}

extension Archive {
  package func transfer(bytes: inout [UInt8]) { bytes = exchange(bytes) }

  package func transfer(name: inout Name?) {
    var text = name?.description
    transfer(&text)
    name = text.flatMap(Name.init)
  }
}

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
