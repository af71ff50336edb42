import Core
import Signals

/// Notices on their way to the subscriber.
///
/// Warnings and resets go out at once. A gap waits for demand, so that it arrives just before the
/// next value, and the gaps of one subject are added together while they wait.
struct NoticeQueue {
  /// Bounds the memory of waiting gaps. Those of any further subjects are added together, unnamed.
  private static let maxNamedGaps = 256

  private var unread = Deque<Notice>()
  /// The subjects that have a waiting gap, in the order of their first.
  private var waitingSubjects = Deque<Name?>()
  /// The size of each waiting gap, or `nil` where it is unknown.
  private var missed: [Name?: Int?] = [:]

  var isEmpty: Bool { unread.count == 0 && waitingSubjects.count == 0 }

  mutating func append(_ notice: Notice) { unread.append(notice) }

  mutating func next(includingGaps: Bool) -> RunEvent? {
    if includingGaps, let subject = waitingSubjects.popFirst() {
      return .signal(.gap(missed: missed.removeValue(forKey: subject) ?? nil, subject: subject))
    }
    while let notice = unread.popFirst() {
      guard case .gap(let count, let subject) = notice.signal, !includingGaps else {
        return notice.event
      }
      holdGap(of: count, in: subject)
    }
    return nil
  }

  mutating func transfer(_ archive: Archive) {
    var gaps = waitingSubjects.map { Notice(signal: .gap(missed: missed[$0] ?? nil, subject: $0)) }
    archive.transfer(&gaps)
    archive.transfer(&unread)
    guard archive.isRestoring else { return }
    for case .gap(let count, let subject) in gaps.map(\.signal) { holdGap(of: count, in: subject) }
  }

  private mutating func holdGap(of count: Int?, in subject: Name?) {
    let key = missed.count < Self.maxNamedGaps || missed.keys.contains(subject) ? subject : nil
    if !missed.keys.contains(key) { waitingSubjects.append(key) }
    let sum = missed[key, default: 0].flatMap { count?.saturatingAdding($0) }
    missed.updateValue(sum, forKey: key)
  }
}
