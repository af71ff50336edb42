import CZlib

/// How a body is compressed.
enum Compression: String, Sendable {
  case gzip, deflate
}

/// zlib's decompressor. It gives a bounded piece at a time, however far its input inflates.
///
/// zlib keeps the address of its stream, so that is allocated once and never moves. The stream's
/// pointers to input and output are valid only during a call.
final class Inflater {
  private static let pieceSize = 64 << 10
  private static let gzipFlag: Int32 = 16

  private let compression: Compression
  private let stream = UnsafeMutablePointer<z_stream>.allocate(capacity: 1)
  private var input = ArraySlice<UInt8>()
  /// zlib's answer to the last call.
  private var status: Int32

  init(_ compression: Compression) {
    self.compression = compression
    stream.initialize(to: z_stream())
    let windowBits = MAX_WBITS + (compression == .gzip ? Self.gzipFlag : 0)
    status = inflateInit2_(stream, windowBits, ZLIB_VERSION, Int32(MemoryLayout<z_stream>.size))
  }

  deinit {
    inflateEnd(stream)
    stream.deallocate()
  }

  func append(_ bytes: ArraySlice<UInt8>) {
    if input.isEmpty { input = bytes } else { input += bytes }
  }

  /// Returns the next piece, or `nil` if it needs more input. If the input is corrupt, everything
  /// before that point is returned before it throws.
  func next() throws(BodyError) -> ArraySlice<UInt8>? {
    let output = [UInt8](unsafeUninitializedCapacity: Self.pieceSize) { buffer, count in
      stream.pointee.next_out = buffer.baseAddress
      stream.pointee.avail_out = uInt(Self.pieceSize)
      while stream.pointee.avail_out > 0, inflateSome() {}
      count = Self.pieceSize - Int(stream.pointee.avail_out)
    }
    guard output.isEmpty else { return output[...] }
    switch status {
    case Z_OK, Z_BUF_ERROR: return nil
    case Z_STREAM_END where input.isEmpty: return nil
    case Z_STREAM_END: throw invalidData("more follows its end")
    default:
      throw invalidData(stream.pointee.msg.map { String(cString: $0) } ?? "zlib cannot read it")
    }
  }

  /// Throws if the input was cut short. Call it after `next` has returned `nil`. Empty input is
  /// valid.
  func finish() throws(BodyError) {
    if status != Z_STREAM_END, stream.pointee.total_in > 0 { throw invalidData("it is cut short") }
  }

  /// Returns whether another call may get further.
  private func inflateSome() -> Bool {
    // A gzip file may consist of several members, end to end.
    if status == Z_STREAM_END, compression == .gzip, !input.isEmpty {
      status = inflateReset(stream)
    }
    guard status == Z_OK || status == Z_BUF_ERROR else { return false }
    let taken = input.prefix(Int(uInt.max)).withUnsafeBufferPointer { bytes in
      stream.pointee.next_in = UnsafeMutablePointer(mutating: bytes.baseAddress)
      stream.pointee.avail_in = uInt(bytes.count)
      status = inflate(stream, Z_NO_FLUSH)
      return bytes.count - Int(stream.pointee.avail_in)
    }
    input = taken == input.count ? [] : input.dropFirst(taken)
    return !input.isEmpty && status != Z_BUF_ERROR
  }

  private func invalidData(_ reason: String) -> BodyError {
    BodyError(
      .badRequest,
      "The body is not valid \(compression.rawValue), as its Content-Encoding says: \(reason).")
  }
}
