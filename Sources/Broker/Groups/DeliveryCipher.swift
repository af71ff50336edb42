import CCrypto
import Core
import Log

/// Makes a group's ids and reads them back, so that no id has to be stored.
///
/// An id is one block of AES, under the group's key, of a value's sequence and of the epoch that
/// stored it. A restored backup gives out sequences again, but under another epoch.
final class DeliveryCipher {
  static let keySize = 16

  private let encryption = EVP_CIPHER_CTX_new()
  private let decryption = EVP_CIPHER_CTX_new()
  private var lastEpoch: (epoch: Epoch, number: UInt64)?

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
    let block = transform((sequence, number(of: epoch)), by: encryption)
    return DeliveryID(high: block.0, low: block.1)
  }

  /// Gives `nil` for an id that this group has not made, or whose value a restored backup lacks.
  func sequence(in id: DeliveryID, upTo last: UInt64, of epochs: EpochHistory) -> UInt64? {
    let (sequence, epoch) = transform((id.high, id.low), by: decryption)
    return sequence > 0 && sequence <= last && number(of: epochs.epoch(of: sequence)) == epoch
      ? sequence : nil
  }

  /// An epoch is kept as text, and seldom differs from one value to the next.
  private func number(of epoch: Epoch) -> UInt64 {
    if let lastEpoch, lastEpoch.epoch == epoch { return lastEpoch.number }
    lastEpoch = (epoch, epoch.value)
    return epoch.value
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
