import Streams

/// Plays publishers one after another, and subscribes to each when the one before has finished.
struct Concatenating: Operator {
  private let publishers: [Publisher]
  private var scope: Scope
  private var index: Int
  private var current: Input?
  private var demandHistory = DemandHistory()

  init(_ publishers: [Publisher], from index: Int = 0, in scope: Scope, context: Context) {
    self.publishers = publishers
    self.index = index
    self.scope = scope
    subscribe(in: context)
  }

  /// An `append` that is still reading its upstream is no different from a new one.
  var holdsState: Bool { index > 0 || publishers.first?.location.isEndOfChain == true }

  mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    demandHistory.note(demand, in: context)
    while true {
      let poll = try current?.poll(demand: demand) ?? .finished(context.order)
      guard case .finished(let order) = poll, index + 1 < publishers.count else { return poll }
      index += 1
      scope = scope.starting(at: demandHistory.event(after: order), in: context)
      subscribe(in: context)
    }
  }

  mutating func transfer(_ archive: Archive, in context: Context) {
    demandHistory.transfer(archive)
    var saved = index
    archive.transfer(&saved)
    // Version 1 saved how many publishers were left.
    if archive.version < 2 { saved = publishers.count - min(max(0, saved), publishers.count) }
    if saved != index {
      index = max(0, saved)
      subscribe(in: context)
    }
    archive.transfer(&current)
  }

  private mutating func subscribe(in context: Context) {
    current = index < publishers.count ? context.subscribe(to: publishers[index], in: scope) : nil
  }
}
