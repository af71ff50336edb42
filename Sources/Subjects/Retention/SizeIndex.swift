/// The subjects whose logs take room, by the power of two of how much. The largest are found here
/// without looking at the others.
package struct SizeIndex {
  private var classes = [Set<Subject>](repeating: [], count: Int.bitWidth)

  package init() {}

  package mutating func move(_ subject: Subject, from oldSize: Int, to newSize: Int) {
    let old = Self.sizeClass(of: oldSize)
    let new = Self.sizeClass(of: newSize)
    guard old != new else { return }
    classes[old].remove(subject)
    if newSize > 0 { classes[new].insert(subject) }
  }

  /// Up to `count` of the largest subjects that pass a test. If there are more, `floor` is half of
  /// the least size in the class where it stopped, so that shrinking to it frees something in each.
  /// If there are no more, it is 0.
  package func largest(_ count: Int, where isWanted: (Subject) -> Bool) -> (
    subjects: [Subject], floor: Int
  ) {
    var found: [Subject] = []
    for (sizeClass, subjects) in classes.enumerated().reversed() {
      for subject in subjects where isWanted(subject) {
        guard found.count < count else { return (found, (1 << sizeClass) / 4) }
        found.append(subject)
      }
    }
    return (found, 0)
  }

  /// Sizes of class N are at least half of 2 to the N, and below it.
  private static func sizeClass(of size: Int) -> Int { Int.bitWidth - size.leadingZeroBitCount }
}
