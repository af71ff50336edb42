import Log

/// Where a merged reader stands in the subjects for which it has no cursor just now.
///
/// A reader *rests* in a subject when an offset says all that there is to know. If it has read
/// everything there, nothing at all is stored, since the offset is the end of the view's snapshot.
/// Otherwise the offset is kept here, in the order of the values that come next.
struct RestingPlaces {
  private struct Entry {
    /// No later than the sequence of the subject's next value.
    let sequence: UInt64
    let view: SubjectView
  }

  /// About what one subject with unread values takes, spare room included.
  private static let entrySize = 56

  /// In how many subjects the reader rests, with or without unread values.
  private(set) var count = 0
  /// For the subjects with unread values.
  private var offsets: [SubjectView: Int] = [:]
  /// A binary heap. It may also have entries of subjects that have left `offsets` since.
  private var order: [Entry] = []

  var hasUnread: Bool { !offsets.isEmpty }

  var footprint: Int { order.count * Self.entrySize }

  var lags: some Sequence<Int> { offsets.lazy.map { $0.key.snapshot.end - $0.value } }

  /// `nil` if the reader has nothing unread there, or does not rest there.
  func offset(in view: SubjectView) -> Int? { offsets[view] }

  /// `nextSequence` is `nil` if the offset is the end.
  mutating func add(_ view: SubjectView, at offset: Int, nextSequence: UInt64?) {
    count += 1
    view.restingReaders += 1
    if let nextSequence { noteUnread(in: view, from: offset, sequence: nextSequence) }
  }

  /// For a subject in which the reader rests, and had read everything before that offset.
  mutating func noteUnread(in view: SubjectView, from offset: Int, sequence: UInt64) {
    offsets[view] = offset
    push(Entry(sequence: sequence, view: view))
    if order.count > 2 * offsets.count + 64 { dropStaleEntries() }
  }

  mutating func remove(_ view: SubjectView) {
    count -= 1
    view.restingReaders -= 1
    if offsets.removeValue(forKey: view) != nil, offsets.isEmpty { self = Self(count: count) }
  }

  /// A subject whose next value may come before that sequence, earliest first. It is the caller's
  /// to `remove`.
  mutating func next(before sequence: UInt64) -> (view: SubjectView, offset: Int)? {
    while let first = order.first, first.sequence < sequence {
      popFirst()
      if let offset = offsets[first.view] { return (first.view, offset) }
    }
    return nil
  }

  init(count: Int = 0) { self.count = count }

  /// A subject's latest entry has its highest sequence, and is the one that holds.
  private mutating func dropStaleEntries() {
    let current = order.filter { offsets[$0.view] != nil }.map { ($0.view, $0.sequence) }
    order = Dictionary(current, uniquingKeysWith: max).map { Entry(sequence: $1, view: $0) }
    order.sort { $0.sequence < $1.sequence }
  }

  private mutating func push(_ entry: Entry) {
    var index = order.count
    order.append(entry)
    while index > 0, order[index].sequence < order[(index - 1) / 2].sequence {
      order.swapAt(index, (index - 1) / 2)
      index = (index - 1) / 2
    }
  }

  private mutating func popFirst() {
    order.swapAt(0, order.count - 1)
    order.removeLast()
    var index = 0
    while 2 * index + 1 < order.count {
      var child = 2 * index + 1
      if child + 1 < order.count, order[child + 1].sequence < order[child].sequence { child += 1 }
      guard order[child].sequence < order[index].sequence else { return }
      order.swapAt(index, child)
      index = child
    }
  }
}

/// What a resting reader has to know of a change to a subject that had not ended before.
struct ViewChange {
  let view: SubjectView
  /// Where its log ended before.
  let oldEnd: Int
  /// No later than the sequence of the value at that offset, if there is one now.
  let firstNewSequence: UInt64?

  /// It comes before the view gets its new snapshot.
  init(of view: SubjectView, to subject: Subject) {
    self.view = view
    oldEnd = view.snapshot.end
    firstNewSequence = oldEnd < subject.log.end ? subject.log.stamp(atLeast: oldEnd).sequence : nil
  }
}
