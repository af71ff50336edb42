/// An FNV-1a hash, for fingerprints that are stored or sent to other nodes. Swift's `Hasher` cannot
/// serve, because it is seeded differently in each process.
///
/// It is too weak to detect damage. Use `CRC32` for that.
package struct Checksum {
  package private(set) var value: UInt64 = 0xcbf2_9ce4_8422_2325

  package init(of bytes: ArraySlice<UInt8> = []) { add(bytes) }

  package mutating func add(_ number: UInt64) { value = (value ^ number) &* 0x100_0000_01b3 }

  /// Hashes eight bytes at a time, little-endian, and the remainder singly. This is faster than
  /// `add(_:)`, and gives a different result.
  package mutating func add(words bytes: [UInt8]) {
    let whole = bytes.count / 8 * 8
    bytes.withUnsafeBytes { bytes in
      for offset in stride(from: 0, to: whole, by: 8) {
        add(UInt64(littleEndian: bytes.loadUnaligned(fromByteOffset: offset, as: UInt64.self)))
      }
    }
    add(bytes[whole...])
  }

  package mutating func add(_ bytes: ArraySlice<UInt8>) {
    bytes.withUnsafeBufferPointer { for byte in $0 { add(UInt64(byte)) } }
  }
}
