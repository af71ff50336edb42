import Core
import Log
import Subjects

/// A server's retained values, which a simulation plays in place of a script.
package struct Recording: Sendable {
  struct Value: Sendable {
    let subject: Name
    let bytes: [UInt8]
    let time: Timestamp
    let sequence: UInt64
  }

  /// When its first value was published.
  private(set) var start: Timestamp
  /// When it was taken, or when its last value was published if that is later.
  private(set) var end: Timestamp
  /// The kind of each subject, which decides what a source that subscribes later gets of it.
  private(set) var kinds: [Name: SubjectSettings.Kind] = [:]
  private var values: [Value] = []
  private var size = 0

  init(takenAt end: Timestamp) {
    self.end = end
    start = end
  }

  /// The values in the order of publishing.
  var sortedValues: [Value] { values.sorted { $0.sequence < $1.sequence } }

  mutating func add(_ subject: Name, of kind: SubjectSettings.Kind) {
    // An initial value is among the recorded ones, if it is still retained.
    kinds[subject] = kind.isCurrentValue ? .currentValue(initial: nil) : kind
  }

  /// Adds those values of a page that are later than a sequence.
  mutating func add(_ page: Page, after sequence: UInt64, limits: Limits) throws(SimulationError) {
    for index in 0..<page.records.count where page.sequence(at: index) > sequence {
      let value = Value(
        subject: page.subject, bytes: page.records.value(at: index),
        time: page.date(ofRecordAt: index), sequence: page.sequence(at: index))
      values.append(value)
      start = min(start, value.time)
      end = max(end, value.time)
      size += value.bytes.count
    }
    guard values.count <= Transcript.maxEvents else {
      throw .tooMuchHistory("\(Transcript.maxEvents) values")
    }
    guard size <= limits.body else { throw .tooMuchHistory(limits.body.byteSizeDescription) }
  }
}
