/// FNV-1a, for fingerprints that are stored, because `Hasher` differs from one process to the next.
/// It is too weak to find damage, which is the job of `CRC32`.
package struct Checksum {
  package private(set) var value: UInt64 = 0xcbf2_9ce4_8422_2325

  package init(of bytes: ArraySlice<UInt8> = []) { add(bytes) }

  package mutating func add(_ number: UInt64) { value = (value ^ number) &* 0x100_0000_01b3 }

  /// Takes eight bytes a step, little-endian, and any rest singly.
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
