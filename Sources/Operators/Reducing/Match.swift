import JSON
import Streams

/// Keeps the first or the last value that passes a test. Without a test, all pass.
struct Match: Reducer {
  let test: Expression?
  let scope: Scope
  let keepsFirst: Bool
  var result: Payload?

  var isFinished: Bool { keepsFirst && result != nil }

  var holdsState: Bool { result != nil }

  mutating func add(_ item: Item) throws(Rejection) {
    if try test?.test(item.value, in: scope) ?? true { result = item.payload }
  }

  mutating func transfer(_ archive: Archive) { archive.transfer(&result) }
}
