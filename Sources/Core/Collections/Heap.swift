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
    swapAt(index, entries.count - 1)
    entries.removeLast()
    element.heapIndex = nil
    if index < entries.count { restoreOrder(around: index) }
  }

  @inlinable mutating func restoreOrder(around start: Int) {
    var index = start
    while index > 0, entries[index].key < entries[(index - 1) / 2].key {
      swapAt(index, (index - 1) / 2)
      index = (index - 1) / 2
    }
    while 2 * index + 1 < entries.count {
      var child = 2 * index + 1
      if child + 1 < entries.count, entries[child + 1].key < entries[child].key { child += 1 }
      guard entries[child].key < entries[index].key else { return }
      swapAt(index, child)
      index = child
    }
  }

  @inlinable mutating func swapAt(_ i: Int, _ j: Int) {
    entries.swapAt(i, j)
    entries[i].element.heapIndex = i
    entries[j].element.heapIndex = j
  }
}
