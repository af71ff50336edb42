/// A first-in, first-out queue in a ring buffer, with constant-time access by index. It shrinks as
/// it empties, so that one burst does not pin memory.
@usableFromInline
package struct Deque<Element>: RandomAccessCollection, MutableCollection {
  /// The count is zero or a power of two, so that an index wraps with a mask.
  @usableFromInline var slots: ContiguousArray<Element?> = []
  @usableFromInline var head = 0
  @usableFromInline var length = 0

  @inlinable package init() {}

  @inlinable package var startIndex: Int { 0 }
  @inlinable package var endIndex: Int { length }
  @inlinable package var count: Int { length }

  @inlinable package subscript(index: Int) -> Element {
    get {
      guard index >= 0, index < length, let element = slots[slot(index)] else {
        preconditionFailure("Index out of range")
      }
      return element
    }
    set {
      precondition(index >= 0 && index < length, "Index out of range")
      slots[slot(index)] = newValue
    }
  }

  @inlinable package mutating func append(_ element: Element) {
    if length == slots.count { resize(to: Swift.max(1, 2 * length)) }
    slots[slot(length)] = element
    length += 1
  }

  @inlinable package mutating func reserveCapacity(_ count: Int) {
    guard count > slots.count else { return }
    resize(to: 1 << (Int.bitWidth - (count - 1).leadingZeroBitCount))
  }

  @discardableResult
  @inlinable package mutating func popFirst() -> Element? {
    guard length > 0 else { return nil }
    let element = slots[head].take()
    head = slot(1)
    length -= 1
    shrinkIfSparse()
    return element
  }

  @inlinable package mutating func removeFirst(_ count: Int) {
    precondition(count >= 0 && count <= length)
    for index in 0..<count { slots[slot(index)] = nil }
    head = slot(count)
    length -= count
    shrinkIfSparse()
  }

  @inlinable mutating func shrinkIfSparse() {
    var capacity = slots.count
    while capacity > 64, length < capacity / 8 { capacity /= 4 }
    if capacity < slots.count { resize(to: capacity) }
  }

  @inlinable func slot(_ index: Int) -> Int { (head + index) & (slots.count - 1) }

  @inlinable mutating func resize(to capacity: Int) {
    var resized = ContiguousArray<Element?>(repeating: nil, count: capacity)
    for index in 0..<length { resized[index] = slots[slot(index)].take() }
    slots = resized
    head = 0
  }
}

extension Deque: Sendable where Element: Sendable {}
