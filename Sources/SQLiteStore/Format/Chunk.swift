import Core
import Log

/// Consecutive records of one log, stored as one row: a row for each would cost more than its value.
///
/// `data` is the values, each ending in a line feed. `stamps` is varints: the four numbers of the
/// mark before the first record, and then for each record twice its size, plus one if three more
/// follow: the steps in sequence and in time from the record before, and its provenance. Without those the
/// sequence goes up by one, and the rest stays.
final class Chunk {
  /// It is about what a reader takes at once. A larger value has a chunk to itself.
  private static let maxBytes = 32 << 10
  private static let maxRecords = 1024

  private(set) var stamps: [UInt8] = []
  private(set) var data: [UInt8] = []
  private(set) var end: Mark
  private var count = 0
  private var provenance = Provenance.direct

  init(after start: Mark) {
    end = start
    beginNext()
  }

  /// Empties it, for the records that follow its own.
  func beginNext() {
    stamps.removeAll(keepingCapacity: true)
    data.removeAll(keepingCapacity: true)
    count = 0
    provenance = .direct
    for number in [end.offset, end.bytes, Int(end.sequence), end.time.microseconds] {
      stamps.append(varint: UInt64(truncatingIfNeeded: number))
    }
  }

  var isEmpty: Bool { count == 0 }

  func hasRoom(for size: Int) -> Bool {
    isEmpty || (count < Self.maxRecords && data.count + size < Self.maxBytes)
  }

  func append(_ value: Span<UInt8>, sequence: UInt64, time: Timestamp, provenance: Provenance) {
    let isPlain =
      sequence == end.sequence + 1 && time.microseconds == end.time.microseconds
      && provenance.bits == self.provenance.bits
    stamps.append(varint: UInt64(2 * value.count + (isPlain ? 0 : 1)))
    if !isPlain {
      stamps.append(varint: sequence - end.sequence)
      stamps.append(varint: UInt64(truncatingIfNeeded: time.microseconds &- end.time.microseconds))
      stamps.append(varint: provenance.bits)
    }
    data.append(atMost: value.count + 1) {
      $0.write(value)
      $0.write(ascii: "\n")
    }
    end = end.stamp(sequence: sequence, time: time).mark(afterBytes: value.count)
    count += 1
    self.provenance = provenance
  }

  /// A bit above the CRC makes SQLite store eight bytes, as it does for the checksums of format 1.
  /// A migration can then change each row in place, and need not write its values again.
  static func checksum(stamps: [UInt8], data: [UInt8]) -> UInt64 {
    var crc = CRC32(of: stamps[...])
    crc.add(data[...])
    return 1 << 62 | UInt64(crc.value)
  }
}
