import CZlib

/// zlib's CRC-32, which detects damage to stored data.
package struct CRC32 {
  package private(set) var value: UInt32 = 0

  package init(of bytes: ArraySlice<UInt8> = []) { add(bytes) }

  package mutating func add(_ bytes: ArraySlice<UInt8>) {
    // zlib takes a null pointer as a request to start again.
    guard !bytes.isEmpty else { return }
    value = bytes.withUnsafeBufferPointer {
      UInt32(truncatingIfNeeded: crc32_z(uLong(value), $0.baseAddress, $0.count))
    }
  }
}
