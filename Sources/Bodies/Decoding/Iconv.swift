import Glibc

/// glibc's converter from one charset to UTF-8.
///
/// It owns its descriptor. The pointers that it gives to iconv last only for one call.
final class Iconv {
  /// Written in place of input that is not in the charset. UTF-8 never has this byte, so the error
  /// can be located later, and spoils only its own line of a stream.
  static let invalidMarker: UInt8 = 0xff

  private static let bufferSize = 4096

  private let descriptor: iconv_t
  private let unitSize: Int
  /// The start of a character that the next piece has to complete.
  private var incomplete: [UInt8] = []

  init?(from charset: Charset) {
    guard let opened = iconv_open("UTF-8", charset.name), Int(bitPattern: opened) != -1 else {
      return nil
    }
    descriptor = opened
    unitSize = charset.unitSize
  }

  deinit { iconv_close(descriptor) }

  /// Pieces may be cut anywhere. After the last, it is ready for another text.
  func convert(_ piece: ArraySlice<UInt8>, isLast: Bool) -> [UInt8] {
    var input = incomplete + piece
    var text: [UInt8] = []
    var offset = 0
    while offset < input.count {
      let failure = input.withUnsafeMutableBytes { bytes in
        var start = bytes.baseAddress.map { ($0 + offset).assumingMemoryBound(to: CChar.self) }
        var remaining = bytes.count - offset
        defer { offset = bytes.count - remaining }
        return convert(&start, count: &remaining, into: &text)
      }
      if failure == EINVAL { break }
      guard failure != 0, failure != E2BIG else { continue }
      text.append(Self.invalidMarker)
      offset += unitSize
    }
    incomplete = Array(input.dropFirst(offset))
    guard isLast else { return text }
    // Flush the converter: some charsets hold a letter back in case an accent follows.
    _ = convert(nil, count: nil, into: &text)
    if !incomplete.isEmpty { text.append(Self.invalidMarker) }
    incomplete = []
    return text
  }

  /// Converts as much as one buffer takes. Returns `errno`, or 0.
  private func convert(
    _ input: UnsafeMutablePointer<UnsafeMutablePointer<CChar>?>?, count: UnsafeMutablePointer<Int>?,
    into text: inout [UInt8]
  ) -> Int32 {
    withUnsafeTemporaryAllocation(of: CChar.self, capacity: Self.bufferSize) { buffer in
      var end = buffer.baseAddress
      var room = buffer.count
      let failure = iconv(descriptor, input, count, &end, &room) == -1 ? errno : 0
      text += UnsafeRawBufferPointer(buffer).dropLast(room)
      return failure
    }
  }
}
