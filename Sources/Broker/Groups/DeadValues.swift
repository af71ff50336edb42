import Core
import JSON
import Log
import Signals

/// The values that a group has set aside, and the keyed state that stores them.
///
/// Each is a copy, so that its log can go on shedding. One that is being retried stays here until it
/// is settled again, since no log has it any more.
final class DeadValues {
  struct Entry: SortedSetElement {
    let sequence: UInt64
    var delivery: Delivery
    /// A value of a subject that is not durable is never written to disk.
    var isDurable = true

    var sortKey: UInt64 { sequence }
    /// Its error is taken to be of a usual size.
    fileprivate var footprint: Int { 512 + delivery.value.count }
  }

  private static let section = "dead"

  private(set) var footprint = 0
  /// Those that are being retried, by sequence. They are pending, and have no error.
  private(set) var retried: [UInt64: Entry] = [:]
  private var dead = SortedSet<Entry>()
  /// The sequences whose stored form is out of date.
  private var changed: Set<UInt64> = []
  private let total: Gauge

  /// `total` counts the dead values of all groups.
  init(restoring saved: KeyedState.Sections, countedIn total: Gauge) {
    self.total = total
    for (name, bytes) in saved[Self.section] ?? [:] {
      guard let sequence = UInt64(name), let delivery = Delivery(stored: JSON(minified: bytes))
      else { continue }
      insert(Entry(sequence: sequence, delivery: delivery))
    }
    changed = []
  }

  deinit { total.add(-footprint) }

  var count: Int { dead.count }
  var sequences: [UInt64] { dead.elements(after: nil, limit: .max).map(\.sequence) }

  func contains(_ sequence: UInt64) -> Bool { dead.count > 0 && dead[sequence] != nil }

  /// Whether it is dead, or is being retried.
  func hasCopy(of sequence: UInt64) -> Bool {
    footprint > 0 && (contains(sequence) || retried[sequence] != nil)
  }

  func entries(after sequence: UInt64?, limit: Int) -> [Entry] {
    Array(dead.elements(after: sequence, limit: limit))
  }

  /// An entry without an error is one that is being retried.
  func insert(_ entry: Entry) {
    remove(entry.sequence)
    if entry.delivery.error == nil { retried[entry.sequence] = entry } else { dead.insert(entry) }
    changed.insert(entry.sequence)
    count(entry.footprint)
  }

  @discardableResult
  func remove(_ sequence: UInt64) -> Entry? {
    guard footprint > 0, let entry = retried.removeValue(forKey: sequence) ?? dead[sequence] else {
      return nil
    }
    dead.remove(sequence)
    changed.insert(sequence)
    count(-entry.footprint)
    return entry
  }

  /// What brings the stored values up to date.
  func takeEdits(for owner: String) -> [StateEdit] {
    defer { changed = [] }
    return changed.sorted().map { sequence in
      let key = StateKey(owner: owner, section: Self.section, name: String(sequence))
      guard let entry = retried[sequence] ?? dead[sequence], entry.isDurable else {
        return .remove(key)
      }
      return .setJSON(key, entry.delivery.stored.encoded)
    }
  }

  private func count(_ bytes: Int) {
    footprint += bytes
    total.add(bytes)
  }
}

extension Delivery {
  /// The value and the error are strings, so that they come back just as they were, however deep.
  fileprivate var stored: JSON {
    var members: JSON.Object = [
      "id": .string(id.description), "attempt": JSON(attempt),
      "time": .string(String(time.microseconds)),
      "value": .string(String(utf8: value)),
    ]
    members["subject"] = stream.subject.map { .string($0.description) }
    members["pipeline"] = stream.pipeline.map { .string($0.description) }
    members["error"] = error.map { .string(String(utf8: $0.json.encoded)) }
    return .object(members)
  }

  fileprivate init?(stored json: JSON) {
    guard let id = json["id"]?.string.flatMap(DeliveryID.init), let attempt = json["attempt"]?.int,
      let time = json["time"]?.string.flatMap({ Int($0) }), let value = json["value"]?.string
    else { return nil }
    let stream = StreamName(
      subject: json["subject"]?.string.flatMap(Name.init),
      pipeline: json["pipeline"]?.string.flatMap(Name.init))
    let error = json["error"]?.string.flatMap {
      try? JSON(parsing: ArraySlice($0.utf8), maxDepth: Limits.deepestJSON)
    }
    self.init(
      id: id, attempt: max(0, attempt), stream: stream, time: Timestamp(microseconds: time),
      value: Array(value.utf8),
      error: error.map(StreamError.init(normalizing:)))
  }
}
