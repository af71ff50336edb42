import Streams

/// Passes on the values whose indices are in a range, and finishes with the last of them.
struct Slicing: Transformer {
  private let indices: Range<Int>
  private var index = 0

  init(_ indices: Range<Int>) { self.indices = indices }

  var isFinished: Bool { indices.isEmpty || index >= indices.upperBound }

  var holdsState: Bool { index > 0 }

  mutating func receive(_ item: inout Item, into results: inout [Item]) -> Bool {
    defer { index += 1 }
    return indices.contains(index)
  }

  mutating func transfer(_ archive: Archive) { archive.transfer(&index) }
}
