import CCrypto
import Core

/// Stands for one value of one group, on every attempt. To a client it is 32 hex digits.
package struct DeliveryID: Hashable, Sendable, LosslessStringConvertible {
  package let high, low: UInt64

  package init(high: UInt64, low: UInt64) {
    self.high = high
    self.low = low
  }

  package init?(_ text: String) {
    guard text.utf8.count == 32 else { return nil }
    var halves: (high: UInt64, low: UInt64) = (0, 0)
    for byte in text.utf8 {
      guard let digit = byte.hexValue, byte == byte.lowercased else { return nil }
      halves.high = halves.high << 4 | halves.low >> 60
      halves.low = halves.low << 4 | UInt64(digit)
    }
    self.init(high: halves.high, low: halves.low)
  }

  package var description: String {
    var text: [UInt8] = []
    write(to: &text)
    return String(utf8: text)
  }

  func write(to text: inout [UInt8]) {
    text.append(atMost: 32) { writer in
      for half in [high, low] {
        for shift in stride(from: 60, through: 0, by: -4) {
          let digit = UInt8(truncatingIfNeeded: half >> shift) & 15
          writer.write(digit < 10 ? UInt8(ascii: "0") + digit : UInt8(ascii: "a") - 10 + digit)
        }
      }
    }
  }
}

/// Makes a group's ids and reads them back, so that no id has to be stored.
///
/// An id is one block of AES, under the group's key, of a value's sequence and of the epoch that
/// stored it. A restored backup gives out sequences again, but under another epoch.
final class DeliveryCipher {
  static let keySize = 16

  private let encryption = EVP_CIPHER_CTX_new()
  private let decryption = EVP_CIPHER_CTX_new()

  init(key: [UInt8]) {
    EVP_EncryptInit_ex(encryption, EVP_aes_128_ecb(), nil, key, nil)
    EVP_DecryptInit_ex(decryption, EVP_aes_128_ecb(), nil, key, nil)
    EVP_CIPHER_CTX_set_padding(decryption, 0)
  }

  deinit {
    EVP_CIPHER_CTX_free(encryption)
    EVP_CIPHER_CTX_free(decryption)
  }

  func id(of sequence: UInt64, in epoch: Epoch) -> DeliveryID {
    let block = transform((sequence, epoch.value), by: encryption)
    return DeliveryID(high: block.0, low: block.1)
  }

  /// What an id says. For one that this group has not made, it is noise, which no epoch matches.
  func contents(of id: DeliveryID) -> (sequence: UInt64, epoch: UInt64) {
    transform((id.high, id.low), by: decryption)
  }

  private func transform(_ block: (UInt64, UInt64), by context: OpaquePointer?) -> (UInt64, UInt64)
  {
    var block = (block.0.littleEndian, block.1.littleEndian)
    var length: Int32 = 0
    withUnsafeMutableBytes(of: &block) { raw in
      let bytes = raw.assumingMemoryBound(to: UInt8.self).baseAddress
      EVP_CipherUpdate(context, bytes, &length, bytes, Int32(raw.count))
    }
    return (UInt64(littleEndian: block.0), UInt64(littleEndian: block.1))
  }
}
