import JSON
import Streams

/// A reducer that looks for one value which decides a question, as `contains` and `allSatisfy` do.
struct Search: Reducer {
  let footprint: Int
  private let answer: Bool
  private let settles: (JSON) throws(Rejection) -> Bool
  private(set) var isFinished = false

  /// The result is `answer` if a value settles the question, and otherwise the opposite.
  init(
    answering answer: Bool, footprint: Int = 0,
    if settles: @escaping (JSON) throws(Rejection) -> Bool
  ) {
    self.answer = answer
    self.footprint = footprint
    self.settles = settles
  }

  var result: Payload? { Payload(checked: .bool(isFinished == answer)) }

  var holdsState: Bool { isFinished }

  mutating func add(_ item: Item) throws(Rejection) { isFinished = try settles(item.value) }
  mutating func transfer(_ archive: Archive) { archive.transfer(&isFinished) }
}
