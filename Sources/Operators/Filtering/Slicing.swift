import Streams

/// Passes on the values whose indices are in a range, and finishes with the last of them.
struct Slicing: Transformer {
  private let indices: Range<Int>
  private var index = 0

  init(_ indices: Range<Int>) { self.indices = indices }

  var isFinished: Bool { indices.isEmpty || index >= indices.upperBound }

  var holdsState: Bool { index > 0 }

  mutating func receive(_ item: Item, into results: inout [Item]) {
    if indices.contains(index) { results.append(item) }
    index += 1
  }

  mutating func transfer(_ archive: Archive) { archive.transfer(&index) }
}
