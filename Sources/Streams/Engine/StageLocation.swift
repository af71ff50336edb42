/// Where a stage stands in its pipeline's definition.
///
/// A *chain* is a source and the operators after it. A stage's upstream is in the same chain. Each
/// of its other inputs, such as those of `merge`, is the end of a chain of its own.
package struct StageLocation: Sendable {
  /// Unique among the stages of the definition, including those of the pipelines that it runs
  /// inline.
  package var id: Int
  package let isEndOfChain: Bool

  package init(id: Int, isEndOfChain: Bool) {
    self.id = id
    self.isEndOfChain = isEndOfChain
  }
}
