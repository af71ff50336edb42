package import Core

/// What a stage tells the subscriber directly.
package enum Notice {
  case gap(missed: Int?, subject: Name?)
  case reset(reason: String)
  case warning(StreamError)
}

/// Notices on their way to the subscriber. Gaps wait for demand, and add up while they do.
struct NoticeQueue {
  /// Beyond this many subjects, waiting gaps add up under no name.
  private static let maxNamedGaps = 256

  private var fresh = Deque<Notice>()
  private var waitingSubjects = Deque<Name?>()
  /// `nil` where the number is unknown.
  private var missed: [Name?: Int?] = [:]

  mutating func append(_ notice: Notice) { fresh.append(notice) }

  mutating func next(includingGaps: Bool) -> RunEvent? {
    if includingGaps, let subject = waitingSubjects.popFirst() {
      return .gap(missed: missed.removeValue(forKey: subject) ?? nil, subject: subject)
    }
    while let notice = fresh.popFirst() {
      switch notice {
      case .warning(let error): return .warning(error)
      case .reset(let reason): return .reset(reason: reason)
      case .gap(let count, let subject):
        if includingGaps { return .gap(missed: count, subject: subject) }
        holdGap(of: count, in: subject)
      }
    }
    return nil
  }

  private mutating func holdGap(of count: Int?, in subject: Name?) {
    let key = missed.count < Self.maxNamedGaps || missed.keys.contains(subject) ? subject : nil
    if !missed.keys.contains(key) { waitingSubjects.append(key) }
    let sum = missed[key, default: 0].flatMap { count?.saturatingAdding($0) }
    missed.updateValue(sum, forKey: key)
  }
}
