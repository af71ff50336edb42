import Core
import Testing

struct SortedSetTests {
  @Test(arguments: [1, 2])
  func itAgreesWithASetThatIsSorted(seed: Int) {
    var random = SeededRandom(seed: seed)
    var sorted = SortedSet<String>()
    var model = Set<String>()
    // It grows to several blocks, and then shrinks to almost nothing.
    for step in 0..<24_000 {
      let key = "\(Int.random(in: 0..<3000, using: &random))"
      if step < 6000, step % 5 != 0 {
        sorted.insert(key)
        model.insert(key)
      } else {
        sorted.remove(key)
        model.remove(key)
      }
      guard step % 499 == 0 else { continue }
      let expected = model.sorted()
      #expect(sorted.count == model.count && (sorted[key] != nil) == model.contains(key))
      #expect(sorted.elements(after: nil, limit: .max) == expected)
      #expect(
        sorted.elements(after: key, limit: 700) == Array(expected.drop { $0 <= key }.prefix(700)))
    }
  }

  @Test func keysThatComeInOrderAreAllFound() {
    var sorted = SortedSet<String>()
    let keys = (1000..<3000).map { "\($0)" }
    for key in keys { sorted.insert(key) }
    #expect(keys.allSatisfy { sorted[$0] == $0 } && sorted["3000"] == nil)
    #expect(sorted.elements(after: "2999", limit: 1) == [])
  }
}
