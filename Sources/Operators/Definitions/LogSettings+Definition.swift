package import Core
import JSON

extension LogSettings {
  /// Reads the members `retain` and `whenFull`, which subjects and shared pipelines both have.
  package init(in node: DefinitionNode) throws(DefinitionError) {
    self.init()
    whenFull = try node["whenFull"]?.choice() ?? whenFull
    guard let retain = node["retain"] else { return }
    try retain.checkMembers(among: ["values", "bytes", "age"])
    retention.values = try retain["values"]?.wholeNumber(atLeast: 1) ?? retention.values
    retention.bytes = try retain["bytes"]?.byteSize() ?? retention.bytes
    if let age = retain["age"] { retention.age = try age.durationOrNull() }
  }
}

extension DefinitionNode {
  /// Reads a duration of at least a millisecond, or returns `nil` for `null`.
  package func durationOrNull() throws(DefinitionError) -> Interval? {
    json.isNull ? nil : try duration(atLeast: .milliseconds(1))
  }

  fileprivate func byteSize() throws(DefinitionError) -> Int {
    guard let size = json.int ?? json.string.flatMap(Int.init(byteSize:)), size >= 1 else {
      throw expected("a number of bytes of at least 1, or a size such as \"16MiB\"")
    }
    return size
  }
}
