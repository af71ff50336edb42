import Core
import Log

/// What a chunk's `stamps` say.
struct ChunkIndex {
  /// The place before each record, and then the place after the last.
  private(set) var marks: [Mark] = []
  private var provenances: [Provenance] = []

  /// Returns `nil` unless the stamps lead exactly to `end`.
  init?(_ stamps: [UInt8], end: Mark) {
    var rest = stamps[...]
    func next() -> Int? { rest.popVarint().map { Int(truncatingIfNeeded: $0) } }
    guard let offset = next(), let bytes = next(), let sequence = rest.popVarint(),
      let time = next(),
      offset >= 0, bytes >= 0
    else { return nil }
    var mark = Mark(
      offset: offset, bytes: bytes, sequence: sequence, time: Timestamp(microseconds: time))
    marks = [mark]
    while let lead = next() {
      guard lead >= 2, mark.offset < end.offset, lead / 2 <= end.bytes - mark.bytes else {
        return nil
      }
      var step = 1
      var lapse = 0
      var provenance = provenances.last ?? .direct
      if !lead.isMultiple(of: 2) {
        guard let first = next(), let second = next(), let bits = rest.popVarint() else {
          return nil
        }
        step = first
        lapse = second
        provenance = Provenance(bits: bits)
      }
      mark = mark.stamp(
        sequence: mark.sequence &+ UInt64(truncatingIfNeeded: step),
        time: Timestamp(microseconds: mark.time.microseconds &+ lapse)
      ).mark(afterBytes: lead / 2)
      marks.append(mark)
      provenances.append(provenance)
    }
    guard mark == end, !provenances.isEmpty else { return nil }
  }

  var offsets: Range<Int> { marks[0].offset..<marks[0].offset + provenances.count }
  var dataSize: Int { marks[provenances.count].bytes - marks[0].bytes + provenances.count }

  func mark(before offset: Int) -> Mark { marks[offset - marks[0].offset] }

  func stamp(at offset: Int) -> Stamp {
    let after = mark(before: offset + 1)
    return mark(before: offset).stamp(sequence: after.sequence, time: after.time)
  }

  /// `data` must be of `dataSize`.
  func record(at offset: Int, in data: [UInt8]) -> Record {
    let index = offset - marks[0].offset
    let after = mark(before: offset + 1)
    let value = marks[index].bytes - marks[0].bytes + index..<after.bytes - marks[0].bytes + index
    return Record(
      bytes: Array(data[value]), offset: offset, sequence: after.sequence, time: after.time,
      provenance: provenances[index])
  }
}
