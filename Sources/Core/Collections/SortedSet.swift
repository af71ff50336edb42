/// An element of a `SortedSet`. Its key must not change while it is in one.
@usableFromInline
package protocol SortedSetElement {
  associatedtype SortKey: Comparable
  var sortKey: SortKey { get }
}

extension String: SortedSetElement {
  @inlinable package var sortKey: String { self }
}

/// Elements in the order of their keys, which can be read a part at a time from any key on.
///
/// The elements lie in sorted blocks of a bounded size. A search is binary, and a change moves the
/// elements of one block only.
@usableFromInline
package struct SortedSet<Element: SortedSetElement> {
  @inlinable static var maxBlockSize: Int { 512 }

  /// None is empty, and each one's keys are below those of the next.
  @usableFromInline var blocks: [[Element]] = []
  @usableFromInline var elementCount = 0

  @inlinable package init() {}

  @inlinable package var count: Int { elementCount }

  @inlinable package subscript(key: Element.SortKey) -> Element? {
    guard let place = firstPlace(where: { $0 >= key }) else { return nil }
    let element = blocks[place.block][place.index]
    return element.sortKey == key ? element : nil
  }

  /// The first `limit` elements whose keys are above `key`, or the very first if it is `nil`.
  @inlinable package func elements(after key: Element.SortKey?, limit: Int) -> [Element] {
    guard let place = firstPlace(where: { other in key.map { other > $0 } ?? true }) else {
      return []
    }
    var found = Array(blocks[place.block][place.index...].prefix(limit))
    for block in blocks[(place.block + 1)...] {
      guard found.count < limit else { break }
      found += block.prefix(limit - found.count)
    }
    return found
  }

  /// Replaces any element that has the same key.
  @inlinable package mutating func insert(_ element: Element) {
    let key = element.sortKey
    guard let place = firstPlace(where: { $0 >= key }) else { return append(element) }
    if blocks[place.block][place.index].sortKey == key {
      blocks[place.block][place.index] = element
      return
    }
    blocks[place.block].insert(element, at: place.index)
    elementCount += 1
    if blocks[place.block].count >= Self.maxBlockSize { split(blockAt: place.block) }
  }

  @inlinable package mutating func remove(_ key: Element.SortKey) {
    guard let place = firstPlace(where: { $0 >= key }),
      blocks[place.block][place.index].sortKey == key
    else { return }
    blocks[place.block].remove(at: place.index)
    elementCount -= 1
    compact(blockAt: place.block)
  }

  @inlinable mutating func append(_ element: Element) {
    if blocks.last?.count ?? .max >= Self.maxBlockSize - 1 { blocks.append([]) }
    blocks[blocks.count - 1].append(element)
    elementCount += 1
  }

  @inlinable mutating func split(blockAt index: Int) {
    let block = blocks[index]
    blocks[index] = Array(block[..<(block.count / 2)])
    blocks.insert(Array(block[(block.count / 2)...]), at: index + 1)
  }

  /// Drops a block that is empty, and gives a sparse one less storage.
  @inlinable mutating func compact(blockAt index: Int) {
    if blocks[index].isEmpty {
      blocks.remove(at: index)
    } else if blocks[index].count < blocks[index].capacity / 8 {
      blocks[index] = blocks[index].map { $0 }
    }
  }

  /// Finds the first key that passes a test, which all keys above that one must pass too.
  @inlinable func firstPlace(where passes: (Element.SortKey) -> Bool) -> (block: Int, index: Int)? {
    let block = Self.firstIndex(in: blocks) { passes($0[$0.count - 1].sortKey) }
    guard block < blocks.count else { return nil }
    return (block, Self.firstIndex(in: blocks[block]) { passes($0.sortKey) })
  }

  @inlinable static func firstIndex<Item>(in items: [Item], where passes: (Item) -> Bool) -> Int {
    var low = 0
    var high = items.count
    while low < high {
      let middle = (low + high) / 2
      if passes(items[middle]) { high = middle } else { low = middle + 1 }
    }
    return low
  }
}
