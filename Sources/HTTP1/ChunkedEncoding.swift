import Core
import HTTP

/// The chunked transfer coding of a streamed response (RFC 9112, section 7.1).
enum ChunkedEncoding: PayloadFraming {
  /// The chunk that ends a body.
  static var lastChunk: StaticString { "0\r\n\r\n" }

  /// A chunk's size is padded with zeros to this many digits.
  private static var sizeWidth: Int { 8 }

  /// Makes one chunk. An empty payload gives no bytes, because an empty chunk would end the body.
  static func frame(_ bytes: [UInt8]) -> [UInt8] {
    guard !bytes.isEmpty else { return [] }
    var chunk: [UInt8] = []
    chunk.append(atMost: ByteWriter.maxNumberLength + bytes.count + 4) { chunk in
      chunk.write(number: UInt64(bytes.count), radix: 16, width: sizeWidth)
      chunk.write(ascii: "\r\n")
      chunk.write(bytes.span)
      chunk.write(ascii: "\r\n")
    }
    return chunk
  }
}
