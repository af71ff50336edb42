import Core
import JSON
import Streams

struct MeasureInterval: Stage {
  static let entry = Entry(
    "measureInterval", takes: .nothing,
    summary: "Emits for each value the milliseconds since the one before, or since subscription.",
    example: Example("measureInterval", given: "@100 1 @350 2", emits: "@100 100 @350 250"))

  init(_ operands: Operands) {}

  func subscribe(to upstream: Publisher, in scope: Scope, context: Context) -> any Operator {
    let running = Running(context: context, last: context.now)
    return Transforming(context.subscribe(to: upstream, in: scope), with: running, in: context)
  }

  private struct Running: Transformer {
    let context: Context
    var last: Instant
    var holdsState = false

    mutating func receive(_ item: inout Item, into results: inout [Item]) -> Bool {
      let now = context.now
      item.payload = Payload(checked: JSON((now - last).milliseconds))
      last = now
      holdsState = true
      return true
    }

    mutating func transfer(_ archive: Archive) {
      archive.transfer(&last)
      holdsState = archive.version < 2 || archive.exchange(holdsState)
    }
  }
}
