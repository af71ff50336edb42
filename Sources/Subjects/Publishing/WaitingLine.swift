import Core

/// The submissions that wait at one subject.
///
/// Those that wait for room are served strictly in order, so only the first is looked at when room
/// appears, however long the line is. Most subjects never have a line, and then this is one `nil`.
struct WaitingLine {
  private final class Lines {
    /// Oldest first. One that has left stays here until it reaches the front.
    var all = Deque<Submission>()
    var count = 0
    /// Those that may go ahead of their turn, and so are looked at every time.
    var overtaking: [Submission] = []
  }

  private var lines: Lines?

  var isEmpty: Bool { lines == nil }
  var count: Int { lines?.count ?? 0 }
  var first: Submission? { lines?.all.first }

  /// The submissions that may be settled although they are not first, oldest first.
  var overtaking: [Submission] { lines?.overtaking ?? [] }

  /// Oldest first.
  var all: [Submission] { lines?.all.filter(\.isWaiting) ?? [] }

  mutating func append(_ submission: Submission, mayOvertake: Bool) {
    let lines = self.lines ?? Lines()
    self.lines = lines
    submission.isWaiting = true
    lines.all.append(submission)
    lines.count += 1
    if mayOvertake { lines.overtaking.append(submission) }
  }

  /// The submission must be in this line.
  func letOvertake(_ submission: Submission) {
    if !overtaking.contains(where: { $0 === submission }) { lines?.overtaking.append(submission) }
  }

  /// The submission must be in this line.
  mutating func remove(_ submission: Submission) {
    guard let lines else { return }
    let mayRejoin = submission !== first && submission.change.durableWrite != nil
    submission.isWaiting = false
    lines.count -= 1
    lines.overtaking.removeAll { $0 === submission }
    while lines.all.first?.isWaiting == false { lines.all.popFirst() }
    // Compacting frees the submissions that were withdrawn. It also keeps one that joins the line
    // again from being listed twice.
    if mayRejoin || lines.all.count > 2 * lines.count {
      lines.all = all.reduce(into: Deque()) { $0.append($1) }
    }
    if lines.count == 0 { self.lines = nil }
  }
}
