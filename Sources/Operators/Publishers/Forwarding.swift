import Streams

/// A source that emits what one other publisher does.
struct Forwarding: Operator {
  let input: Input

  var holdsState: Bool { false }

  func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    try input.poll(demand: demand)
  }

  func transfer(_ archive: Archive, in context: Context) {
    archive.transfer(input, formerlyPartOf: context)
  }
}
