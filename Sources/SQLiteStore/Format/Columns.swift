import Core
import JSON
import Log
import Signals

// Values that take several columns, to and from those, in the order that `Schema` has them.

extension Mark {
  init(_ row: inout Row) throws(DatabaseError) {
    self.init(
      offset: try row.count(), bytes: try row.count(), sequence: try row.serial(), time: row.time())
  }

  var columns: [SQLValue] { [.int(offset), .int(bytes), .bits(sequence), .time(time)] }
}

extension SubjectSettings {
  private enum KindName: String {
    case passthrough, currentValue, replay, future
  }

  init(_ row: inout Row) throws(DatabaseError) {
    self.init()
    let name = try row.parsed(by: KindName.init)
    let initial = try row.optional { row throws(DatabaseError) in try row.json() }
    let count = max(0, row.int())
    kind =
      switch name {
      case .passthrough: .passthrough
      case .currentValue: .currentValue(initial: initial)
      case .replay: .replay(count: count)
      case .future: .future
      }
    retention.values = max(1, row.int())
    retention.bytes = max(1, row.int())
    retention.age = row.optional { Interval(nanoseconds: max(0, $0.int())) }
    whenFull = row.flag() ? .block : .dropOldest
    isDurable = row.flag()
    expire = row.optional { Interval(nanoseconds: max(0, $0.int())) }
  }

  var columns: [SQLValue] {
    let (name, initial, count): (KindName, SQLValue?, SQLValue) =
      switch kind {
      case .passthrough: (.passthrough, nil, .null)
      case .currentValue(let initial): (.currentValue, initial.map(SQLValue.utf8), .null)
      case .replay(let count): (.replay, nil, .int(count))
      case .future: (.future, nil, .null)
      }
    func column(_ interval: Interval?) -> SQLValue {
      interval.map { .int($0.nanoseconds) } ?? .null
    }
    return [
      .text(name.rawValue), initial ?? .null, count, .int(retention.values), .int(retention.bytes),
      column(retention.age), .flag(whenFull.blocks), .flag(isDurable), column(expire),
    ]
  }

  /// Reads the columns that format 2 has added, which come last in their tables.
  mutating func readLaterColumns(from row: inout Row) throws(DatabaseError) {
    type = try row.optional { row throws(DatabaseError) in try row.json() }
    verify = try row.optional { row throws(DatabaseError) in try row.json() }
    hasPresence = row.flag()
  }

  var laterColumns: [SQLValue] {
    [type, verify].map { $0.map(SQLValue.utf8) ?? .null } + [.flag(hasPresence)]
  }
}

extension LogState {
  static let columnCount = 26

  init(_ row: inout Row) throws(DatabaseError) {
    self.init(
      incarnation: try row.serial(), name: try row.parsed(by: Name.stored),
      creationSequence: try row.serial(),
      settings: try SubjectSettings(&row))
    isDefined = row.flag()
    wasWritten = row.flag()
    lastRead = row.optional { $0.time() }
    oldestTime = row.time()
    lastShedAt = try row.serial()
    head = try Mark(&row)
    let sequence = try row.optional { row throws(DatabaseError) in try row.serial() }
    let error = try row.optional { row throws(DatabaseError) in try row.json() }
    ending = sequence.map { (error.map(Ending.failed) ?? .finished, $0) }
    try settings.readLaterColumns(from: &row)
  }

  var columns: [SQLValue] {
    let usage: [SQLValue] = [
      .flag(isDefined), .flag(wasWritten), lastRead.map(SQLValue.time) ?? .null, .time(oldestTime),
      .bits(lastShedAt),
    ]
    let parts: [[SQLValue]] = [
      [.bits(incarnation), .text(name), .bits(creationSequence)], settings.columns, usage,
      head.columns,
      ending.map { $0.value.columns(at: $0.sequence) } ?? [.null, .null], settings.laterColumns,
    ]
    return parts.flatMap { $0 }
  }
}

extension Ending {
  func columns(at sequence: UInt64) -> [SQLValue] {
    if case .failed(let error) = self {
      [.bits(sequence), .utf8(error)]
    } else {
      [.bits(sequence), .null]
    }
  }
}

extension Signal {
  private enum KindName: String {
    case warning, gap, reset
  }

  init(_ row: inout Row) throws(DatabaseError) {
    let name = try row.parsed(by: KindName.init)
    let number = try row.optional { row throws(DatabaseError) in try row.count() }
    switch name {
    case .warning:
      self = .warning(
        StreamError(normalizing: JSON(minified: try row.json())), suppressed: number ?? 0)
    case .gap: self = .gap(missed: number, subject: Name(row.text()))
    case .reset: self = .reset(ResetReason(stored: row.text()))
    }
  }

  var columns: [SQLValue] {
    let (name, number, text): (KindName, Int?, SQLValue?) =
      switch self {
      case .warning(let error, let suppressed): (.warning, suppressed, .utf8(error.json.encoded))
      case .gap(let missed, let subject): (.gap, missed, subject.map(SQLValue.text))
      case .reset(let reason): (.reset, nil, .text(reason.rawValue))
      case .completion: preconditionFailure("A log stores its completion as its ending")
      }
    return [.text(name.rawValue), number.map(SQLValue.int) ?? .null, text ?? .null]
  }
}

extension Tombstone {
  init(_ row: inout Row) throws(DatabaseError) {
    self.init(
      name: try row.parsed(by: Name.init), sequence: try row.serial(),
      deletionSequence: try row.serial())
  }
}
