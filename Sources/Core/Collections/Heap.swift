/// An object that records its index in a `Heap`, so that it can be moved or removed without a
/// search.
@usableFromInline
package protocol HeapElement: AnyObject {
  /// Only the heap may change it. Initialise it to `nil`.
  var heapIndex: Int? { get set }
}

/// A priority queue of objects, least key first. An object is in at most one heap.
@usableFromInline
package struct Heap<Key: Comparable, Element: HeapElement> {
  @usableFromInline var entries: [(key: Key, element: Element)] = []

  @inlinable package init() {}

  /// The element with the least key.
  @inlinable package var first: (key: Key, element: Element)? { entries.first }
  @inlinable package var count: Int { entries.count }
  @inlinable package var unordered: [(key: Key, element: Element)] { entries }

  /// Returns `nil` if the element is in no heap.
  @inlinable package func key(of element: Element) -> Key? {
    element.heapIndex.map { entries[$0].key }
  }

  /// Inserts the element, or moves it if it is here already.
  @inlinable package mutating func set(_ element: Element, key: Key) {
    if let index = element.heapIndex {
      entries[index].key = key
      restoreOrder(around: index)
    } else {
      element.heapIndex = entries.count
      entries.append((key, element))
      restoreOrder(around: entries.count - 1)
    }
  }

  @inlinable package mutating func remove(_ element: Element) {
    guard let index = element.heapIndex else { return }
    element.heapIndex = nil
    let last = entries.removeLast()
    guard index < entries.count else { return }
    entries[index] = last
    restoreOrder(around: index)
  }

  /// Moves one entry up or down to its place. Moving through the buffer counts no references.
  @inlinable mutating func restoreOrder(around start: Int) {
    entries.withUnsafeMutableBufferPointer { entries in
      let moving = entries.moveElement(from: start)
      var hole = start
      func fillHole(from index: Int) {
        entries.initializeElement(at: hole, to: entries.moveElement(from: index))
        entries[hole].element.heapIndex = hole
        hole = index
      }
      while hole > 0, moving.key < entries[(hole - 1) / 2].key { fillHole(from: (hole - 1) / 2) }
      while 2 * hole + 1 < entries.count {
        var child = 2 * hole + 1
        if child + 1 < entries.count, entries[child + 1].key < entries[child].key { child += 1 }
        guard entries[child].key < moving.key else { break }
        fillHole(from: child)
      }
      moving.element.heapIndex = hole
      entries.initializeElement(at: hole, to: moving)
    }
  }
}
