import JSON
import Streams

struct RemoveDuplicates: TransformingStage {
  static let entry = Entry(
    "removeDuplicates", hasTryTwin: true, takes: .object([key, test]),
    summary: "Drops a value equal to the last one emitted: as a whole, by a key, or by a test.",
    example: Example(
      ["removeDuplicates": ["key": "floor"]], given: "1.2 1.7 2.1 1.5", emits: "1.2 2.1 1.5"))

  private static let key = Member(optional: "key", .expression)
  private static let test = Member(optional: "by", .expression)

  private let key: Expression?
  private let test: Expression?

  init(_ operands: Operands) throws(DefinitionError) {
    key = try operands.read(Self.key)
    test = try operands.read(Self.test, binding: "previous")
    guard key == nil || test == nil else {
      throw operands.node.error(#"Give "key" or "by", but not both."#)
    }
  }

  func makeTransformer(in scope: Scope) -> any Transformer {
    Running(key: key, test: test, scope: scope)
  }

  private struct Running: Transformer {
    let key: Expression?
    let test: Expression?
    let scope: Scope
    /// The last value emitted, or its key.
    var previous: Payload?

    var footprint: Int { previous?.footprint ?? 0 }

    var holdsState: Bool { previous != nil }

    mutating func receive(_ item: inout Item, into results: inout [Item]) throws(Rejection) -> Bool
    {
      let value = item.payload.parse()
      var current = item.payload
      if let key { current = Payload(checked: try key.first(for: value, in: scope)) }
      if let previous, try isDuplicate(current, of: previous) { return false }
      previous = current
      return true
    }

    mutating func transfer(_ archive: Archive) {
      archive.transfer(&previous)
      _ = previous?.parse()
    }

    private func isDuplicate(_ current: Payload, of previous: Payload) throws(Rejection) -> Bool {
      if let test { return try test.test(current.value, in: scope.binding(previous.value)) }
      return current.value == previous.value
    }
  }
}
