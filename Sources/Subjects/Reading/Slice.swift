import Log

/// What a subject has at an offset.
enum Slice {
  case resident(Page)
  /// Only the archive has the records at these offsets.
  case evicted(Range<Int>)
  /// The records are gone, and the log now begins here.
  case shed(start: Int)

  /// Records from the start of `offsets`: at least one, and no more than fit `bytes` when framed.
  init(of subject: Subject, offsets: Range<Int>, bytes: Int, in history: StoreHistory) {
    let log = subject.log
    let first = offsets.lowerBound
    if first < log.start {
      self = .shed(start: log.start)
    } else if first < log.residentStart {
      self = .evicted(first..<log.residentStart)
    } else {
      let records = log.records(at: offsets, within: bytes, overhead: Page.framing)
      let start = subject.position(at: first, in: history)
      self = .resident(
        Page(subject: subject.name, start: start, records: records, history: history))
    }
  }
}
