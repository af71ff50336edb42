import Core
import Log

/// The rule for where a new reader begins in each subject.
enum Origin: Hashable {
  case byKind
  /// The first value ever, with a gap if it is gone.
  case start
  /// The oldest value that is retained.
  case oldest
  case last(Int)
  case since(Timestamp)

  /// An event id is a place to resume from rather than a rule, so it counts as none.
  init(_ start: ReadOptions.Start?, in table: SubjectTable) {
    switch start {
    case nil, .after: self = .byKind
    case .start: self = .start
    case .now: self = .last(0)
    case .last(let count): self = .last(count)
    case .ago(let interval):
      self = .since(max(table.sequencer.now - interval, Timestamp(microseconds: 0)))
    case .time(let date):
      self = .since(max(table.sequencer.history.clock.time(of: date), Timestamp(microseconds: 0)))
    }
  }

  /// Where a reader begins if it begins now. Only `start` can lie before the retained values.
  func offset(by lookup: inout OffsetLookup) -> Int {
    guard self != .start else { return 0 }
    return max(lookup.subject.log.start, offset(by: &lookup, asOf: .max) ?? 0)
  }

  /// Where a reader that began at that sequence was to begin, unless that is lost with shed records.
  func offset(by lookup: inout OffsetLookup, asOf sequence: UInt64) -> Int? {
    switch self {
    case .start, .oldest:
      return 0
    case .byKind:
      let hadCompleted = lookup.subject.ending.map { $0.sequence <= sequence } ?? false
      let count = lookup.subject.settings.kind.valuesHandedOut(afterCompletion: hadCompleted)
      return Self.last(count).offset(by: &lookup, asOf: sequence)
    case .last(let count):
      return lookup.offset(after: sequence).map { $0 - min($0, count) }
    case .since(let time):
      return lookup.offset(since: time)
    }
  }
}

extension Origin {
  /// Two numbers for an event id.
  var fields: [UInt64] {
    switch self {
    case .byKind: [0, 0]
    case .start: [1, 0]
    case .oldest: [2, 0]
    case .last(let count): [3, min(UInt64(count), .maxIDField)]
    case .since(let time): [4, UInt64(time.microseconds)]
    }
  }

  init?(tag: UInt64, value: UInt64) {
    switch tag {
    case 0: self = .byKind
    case 1: self = .start
    case 2: self = .oldest
    case 3: self = .last(Int(value))
    case 4: self = .since(Timestamp(microseconds: Int(value)))
    default: return nil
    }
  }
}
