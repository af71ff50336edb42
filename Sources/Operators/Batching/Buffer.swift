import Core
import JSON
import Signals
import Streams

struct Buffer: Stage {
  static let entry = Entry(
    "buffer", takes: .object([size, whenFull]),
    summary: "Takes values ahead of demand. When it is full it waits, drops values or fails.",
    example: Example(
      ["buffer": ["size": 2, "whenFull": "dropOldest"]], given: "1 2 3 @100 request:2",
      emits: "@100 gap:1 2 3", with: ["demand": 0]))

  private static let size = Member("size", .wholeNumber(atLeast: 1))
  private static let whenFull = Member("whenFull", Kind<WhenFull>.choice, default: "wait")

  private let size: Computed<Int>
  private let whenFull: WhenFull

  init(_ operands: Operands) throws(DefinitionError) {
    size = try operands.read(Self.size)
    whenFull = try operands.read(Self.whenFull)
  }

  func subscribe(
    to upstream: Publisher, in scope: Scope, context: Context
  ) throws(StreamError) -> any Operator {
    Running(
      size: try size.value(in: scope), whenFull: whenFull,
      upstream: context.subscribe(to: upstream, in: scope))
  }

  private enum WhenFull: String, CaseIterable {
    case wait, dropOldest, dropNewest, fail
  }

  private struct Running: Operator {
    let size: Int
    let whenFull: WhenFull
    let upstream: Input
    var items = SegmentedQueue<Item>()
    /// How many values have been dropped since the last gap was reported.
    var missed = 0
    var footprint = 0

    var holdsState: Bool { !items.isEmpty || missed > 0 }

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      do throws(Halt) {
        while true {
          if demand { reportGap(in: context) }
          if demand, let item = removeOldest() { return .value(item) }
          if whenFull == .fail, items.count > size { throw overflow(at: context.order) }
          switch try upstream.poll(demand: items.count < size || whenFull != .wait) {
          case .value(let item): try add(item, in: context)
          case .pending: return .pending
          case .finished(let order): return items.isEmpty ? .finished(order) : .pending
          }
        }
      } catch {
        if case .failed = error { reportGap(in: context) }
        throw error
      }
    }

    mutating func transfer(_ archive: Archive, in context: Context) {
      archive.transfer(upstream)
      archive.transfer(&items)
      archive.transfer(&missed)
      if archive.isRestoring { footprint = items.reduce(0) { $0 + $1.footprint } }
    }

    private mutating func add(_ item: Item, in context: Context) throws(Halt) {
      if items.count >= size, whenFull != .fail {
        missed += 1
        context.environment.countMissedValue()
        guard whenFull == .dropOldest else { return }
        _ = removeOldest()
      }
      items.append(item)
      footprint += item.footprint
      if whenFull == .fail, items.count > size { throw overflow(at: item.order) }
    }

    private func overflow(at order: EventOrder) -> Halt {
      .failed(
        StreamError(code: "overflow", message: "More than \(size) values waited in a buffer."),
        order)
    }

    private mutating func removeOldest() -> Item? {
      footprint -= items.first?.footprint ?? 0
      return items.popFirst()
    }

    private mutating func reportGap(in context: Context) {
      if missed > 0 { context.report(.gap(missed: missed, subject: nil)) }
      missed = 0
    }
  }
}
