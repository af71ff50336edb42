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
    var urgent: [Submission] = []
  }

  private var lines: Lines?

  var isEmpty: Bool { lines == nil }
  var count: Int { lines?.count ?? 0 }
  var first: Submission? { lines?.all.first }

  /// The submissions that may be settled although they are not first, oldest first.
  var urgent: [Submission] { lines?.urgent ?? [] }

  /// Oldest first.
  var all: [Submission] { lines?.all.filter(\.isWaiting) ?? [] }

  mutating func append(_ submission: Submission, isUrgent: Bool) {
    let lines = self.lines ?? Lines()
    self.lines = lines
    submission.isWaiting = true
    lines.all.append(submission)
    lines.count += 1
    if isUrgent { lines.urgent.append(submission) }
  }

  /// The submission must be in this line.
  func markUrgent(_ submission: Submission) {
    if !urgent.contains(where: { $0 === submission }) { lines?.urgent.append(submission) }
  }

  /// The submission must be in this line.
  mutating func remove(_ submission: Submission) {
    guard let lines else { return }
    let jumpsLine = submission !== first && urgent.contains { $0 === submission }
    submission.isWaiting = false
    lines.count -= 1
    lines.urgent.removeAll { $0 === submission }
    while lines.all.first?.isWaiting == false { lines.all.popFirst() }
    // One that jumps the line may join it again, and those that gave up would keep their values.
    if jumpsLine || lines.all.count > 2 * lines.count {
      lines.all = all.reduce(into: Deque()) { $0.append($1) }
    }
    if lines.count == 0 { self.lines = nil }
  }
}
