import Core
import TestSupport
import Testing

struct CollectionTests {
  final class Node: HeapElement {
    var heapIndex: Int?
    var key: Int?
  }

  @Test(arguments: 1...5) func aDequeAgreesWithAnArrayAsItGrowsAndShrinks(seed: Int) {
    var random = SeededRandom(seed: seed)
    var deque = Deque<Int>()
    var array: [Int] = []
    for step in 0..<3000 {
      if random.chance(oneIn: 5) == (step % 1000 < 450) {
        #expect(deque.popFirst() == (array.isEmpty ? nil : array.removeFirst()))
      } else {
        deque.append(step)
        array.append(step)
      }
      if random.chance(oneIn: 200) {
        let count = random.number(in: 0...array.count)
        deque.reserveCapacity(random.number(in: 0...300))
        deque.removeFirst(count)
        array.removeFirst(count)
      }
      if step.isMultiple(of: 50) { #expect(Array(deque) == array) }
    }
  }

  @Test(arguments: 1...5) func aHeapKnowsItsLeastThroughMovesAndRemovals(seed: Int) {
    var random = SeededRandom(seed: seed)
    var heap = Heap<Int, Node>()
    let nodes = (0..<40).map { _ in Node() }
    for _ in 0..<1000 {
      let node = random.pick(nodes)
      node.key = random.chance(oneIn: 3) ? nil : random.number(in: 0...99)
      if let key = node.key { heap.set(node, key: key) } else { heap.remove(node) }
      #expect(heap.first?.key == nodes.compactMap(\.key).min() && heap.key(of: node) == node.key)
    }
  }

  @Test func aValueThatFailsLeavesNothingInItsBatch() {
    var batch = ValueBatch([1])
    try? batch.append { bytes in
      bytes.append(2)
      throw CancellationError()
    }
    batch.append { $0 += [3, 4] }
    #expect(batch.map(Array.init) == [[1], [3, 4]])
  }
}
