import Core

/// A piece of a streamed body, framed once so that any number of connections can send it as it is.
package struct Chunk {
  /// The size is written with this many digits, so that it can be filled in after the payload.
  private static let sizeDigits = 8

  private(set) var wire: [UInt8] = []

  /// An empty payload gives an empty chunk, never the one that would end the body.
  package init(capacity: Int = 128, payload write: (inout [UInt8]) -> Void) {
    wire.reserveCapacity(capacity + Self.sizeDigits + 4)
    wire.append(ascii: "00000000\r\n")
    write(&wire)
    var size = wire.count - Self.sizeDigits - 2
    guard size > 0 else {
      wire = []
      return
    }
    for index in (0..<Self.sizeDigits).reversed() where size > 0 {
      let digit = UInt8(size & 15)
      wire[index] = digit + (digit < 10 ? UInt8(ascii: "0") : UInt8(ascii: "a") - 10)
      size >>= 4
    }
    wire.append(ascii: "\r\n")
  }

  var payload: ArraySlice<UInt8> { wire.dropFirst(Self.sizeDigits + 2).dropLast(2) }
}
