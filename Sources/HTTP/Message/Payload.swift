/// A piece of a streamed body, which any number of responses on one loop may share.
///
/// The bytes have no framing, so a cache of payloads serves every protocol. A payload remembers its
/// framed form, so the first response that sends it pays for the framing, and each further response
/// hands the same buffer to its transport.
@usableFromInline
package final class Payload {
  @usableFromInline package let bytes: [UInt8]
  @usableFromInline var framedBytes: [UInt8] = []
  /// Identifies the type that made `framedBytes`.
  @usableFromInline var framing: ObjectIdentifier?

  package init(_ bytes: [UInt8]) { self.bytes = bytes }

  @inlinable package var count: Int { bytes.count }

  /// The bytes as `Framing` sends them. They are computed on first use.
  @inlinable package func framed<Framing: PayloadFraming>(by _: Framing.Type) -> [UInt8] {
    if framing != ObjectIdentifier(Framing.self) {
      framedBytes = Framing.frame(bytes)
      framing = ObjectIdentifier(Framing.self)
    }
    return framedBytes
  }
}

/// A way of framing a payload that gives the same bytes for every response, and so can be shared.
@usableFromInline
package protocol PayloadFraming {
  static func frame(_ bytes: [UInt8]) -> [UInt8]
}
