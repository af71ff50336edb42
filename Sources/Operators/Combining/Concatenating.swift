import Streams

/// Plays publishers one after another, and subscribes to each when the one before has finished.
struct Concatenating: Operator {
  private var remaining: ArraySlice<any Publisher>
  private let scope: Scope
  /// The first of `remaining`.
  private var current: Input?

  init(_ publishers: [any Publisher], in scope: Scope, context: Context) {
    remaining = publishers[...]
    self.scope = scope
    subscribe(in: context)
  }

  mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    while true {
      let poll = try current?.poll(demand: demand) ?? .finished(context.age)
      guard case .finished = poll, remaining.count > 1 else { return poll }
      remaining.removeFirst()
      subscribe(in: context)
    }
  }

  mutating func transfer(_ archive: Archive, in context: Context) {
    var count = remaining.count
    archive.transfer(&count)
    if count != remaining.count {
      remaining = remaining.suffix(max(0, count))
      subscribe(in: context)
    }
    archive.transfer(&current)
  }

  private mutating func subscribe(in context: Context) {
    current = remaining.first.map { context.subscribe(to: $0, in: scope) }
  }
}
