import JSON
import Streams

struct Map: StatelessStage {
  static let entry = Entry(
    "map", hasTryTwin: true, takes: .value(transform),
    summary: "Emits every result of an expression.",
    example: Example(["map": ". * 2"], given: "1 2 3", emits: "2 4 6"))

  private static let transform = Member("transform", .expression)

  private let transform: Expression

  init(_ operands: Operands) throws(DefinitionError) {
    transform = try operands.read(Self.transform)
  }

  func makeTransformer(in scope: Scope) -> any Transformer {
    Running(transform: transform, scope: scope)
  }

  private struct Running: StatelessTransformer {
    let transform: Expression
    let scope: Scope

    func receive(_ item: inout Item, into results: inout [Item]) throws(Rejection) -> Bool {
      if transform.isSingular { return try transform.replace(&item.payload, in: scope) }
      for value in try transform.all(for: item.value, in: scope) {
        results.append(item.replacing(Payload(checked: value)))
      }
      return false
    }

    mutating func addMemory(to list: inout PrefetchList) {
      list.add(boxOf: &self)
      list.add(elementsOf: scope.variables)
    }
  }
}
