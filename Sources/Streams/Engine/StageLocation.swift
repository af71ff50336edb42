/// Where a stage stands in its definition.
///
/// A chain is a source and the operators after it. A stage's upstream is in the same chain, and each
/// of its other inputs is the end of a chain of its own.
package struct StageLocation: Sendable {
  /// No other source or operator of the definition has it, with the named pipelines written out.
  package var id: Int
  package let isEndOfChain: Bool

  package init(id: Int, isEndOfChain: Bool) {
    self.id = id
    self.isEndOfChain = isEndOfChain
  }
}
