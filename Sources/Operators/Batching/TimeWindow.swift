import Core
import Streams

/// One window of one key of a `bucket`, with what it holds so far.
struct TimeWindow {
  /// A value of a session, which waits to be folded in order of time.
  struct Member {
    var time: Timestamp
    /// Orders the values of equal time.
    var arrival: Int
    var payload: Payload

    var footprint: Int { payload.footprint }
  }

  var start: Timestamp
  var end: Timestamp
  /// Its place in the order of opening.
  var number: Int
  /// The most `Item.hops` among its values.
  var hops = 0
  /// The fold so far, once a value has been folded.
  var accumulator: Payload?
  /// The values so far, if there is no fold.
  var array: ArrayBuilder?
  private(set) var members = SegmentedQueue<Member>()
  private var membersFootprint = 0

  init(start: Timestamp, end: Timestamp, number: Int) {
    self.start = start
    self.end = end
    self.number = number
  }

  var footprint: Int {
    MemoryLayout<Self>.stride + (accumulator?.footprint ?? 0) + (array?.footprint ?? 0)
      + membersFootprint
  }

  var hasOwnParts: Bool { members.hasOwnParts || array?.hasOwnParts == true }

  mutating func append(_ member: Member) {
    members.append(member)
    membersFootprint += member.footprint
  }

  mutating func popFirstMember() -> Member? {
    guard let member = members.popFirst() else { return nil }
    membersFootprint -= member.footprint
    return member
  }

  /// Joins another session to this one. Returns how many members had to be moved.
  mutating func absorb(_ other: consuming Self) -> Int {
    // Moving the fewer keeps the total cost of a long session's merges small.
    if other.members.count > members.count { swap(&self, &other) }
    start = min(start, other.start)
    end = max(end, other.end)
    number = min(number, other.number)
    hops = max(hops, other.hops)
    for member in other.members { append(member) }
    return other.members.count
  }

  mutating func sortMembers() {
    guard members.count > 1 else { return }
    members = SegmentedQueue(members.sorted { ($0.time, $0.arrival) < ($1.time, $1.arrival) })
  }
}

extension TimeWindow: Transferable {
  static var blank: Self { Self(start: .earliest, end: .earliest, number: 0) }

  mutating func transfer(_ archive: Archive) {
    // A table saves many windows at a time, so they are kept short, and take no generic path.
    var length = end.microseconds &- start.microseconds
    end.transfer(archive)
    length.transfer(archive)
    start.microseconds = end.microseconds &- length
    number.transfer(archive)
    hops.transfer(archive)
    if archive.exchange(accumulator != nil) {
      if accumulator == nil { accumulator = Payload.blank }
      accumulator?.transfer(archive)
    }
    if archive.exchange(array != nil) { archive.transfer(&array) }
    if archive.exchange(!members.isEmpty) { archive.transfer(&members) }
    if archive.isRestoring { membersFootprint = members.reduce(0) { $0 + $1.footprint } }
  }
}

extension TimeWindow.Member: Transferable {
  static var blank: Self { Self(time: .earliest, arrival: 0, payload: .blank) }

  mutating func transfer(_ archive: Archive) {
    archive.transfer(&time)
    archive.transfer(&arrival)
    archive.transfer(&payload)
  }
}
