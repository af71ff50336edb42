package import Log
import Signals

/// The latest signals of a log.
package struct SignalLog {
  package private(set) var entries: [StoredSignal] = []

  var lastSequence: UInt64 { entries.last?.sequence ?? 0 }

  func first(after sequence: UInt64) -> StoredSignal? {
    lastSequence > sequence
      ? entries[(entries.lastIndex { $0.sequence <= sequence } ?? -1) + 1] : nil
  }

  /// The signals before a reader's first value are behind it, unless it starts at the very beginning.
  func passed(onStartingAt offset: Int) -> UInt64 {
    offset > 0 ? entries.last { $0.offset <= offset }?.sequence ?? 0 : 0
  }

  /// A warning makes room first. A reader that misses an old gap or reset still gets a later one.
  package mutating func append(_ entry: StoredSignal) {
    entries.append(entry)
    guard entries.count > StoredSignal.capacity else { return }
    entries.remove(at: entries.firstIndex(where: \.signal.isWarning) ?? 0)
  }
}
