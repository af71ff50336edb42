import Core

/// A number of values, and their size.
struct Volume {
  var values = 0
  var bytes = 0

  mutating func add(_ other: Volume) {
    values += other.values
    bytes += other.bytes
  }

  mutating func remove(_ other: Volume) {
    values -= other.values
    bytes -= other.bytes
  }

  mutating func remove(_ batch: ValueBatch) { remove(Volume(batch)) }
}

extension Volume {
  init(_ batch: ValueBatch) { self.init(values: batch.count, bytes: batch.bytes.count) }
}

/// What a subject has admitted or reserved room for, and is not committed yet.
struct InFlight {
  private(set) var writes = 0
  var volume = Volume()
  /// The part of it that is being committed now.
  var committing = Volume()
  /// Whether an ending is among it. Until that is settled, nothing more is admitted.
  private(set) var isEnding = false

  mutating func add(_ admission: Admission) {
    writes += 1
    volume.add(admission.volume)
    isEnding = admission.hasEnding
  }

  mutating func remove(_ admission: Admission) {
    writes -= 1
    volume.remove(admission.volume)
    if isEnding, admission.hasEnding { isEnding = false }
  }
}
