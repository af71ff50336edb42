package import Core

/// The pipelines that a definition may name.
package struct Library {
  private let pipelines: [Name: Pipeline]
  private let ownName: Name?
  private let isAwaited: (Name) -> Bool

  /// - Parameters:
  ///   - pipelines: The pipelines that exist, by name.
  ///   - ownName: The name that the definition will have. Reaching it again is a cycle.
  ///   - isAwaited: When many definitions are compiled in order of dependency, whether a name is one
  ///     of them. If such a name is still missing, it is part of a cycle.
  package init(
    _ pipelines: [Name: Pipeline] = [:], defining ownName: Name? = nil,
    awaiting isAwaited: @escaping (Name) -> Bool = { _ in false }
  ) {
    self.isAwaited = isAwaited
    self.pipelines = pipelines
    self.ownName = ownName
  }

  func pipeline(named name: Name, at node: DefinitionNode) throws(DefinitionError) -> Pipeline {
    guard name != ownName else { throw node.error("A pipeline cannot read itself.") }
    guard let pipeline = pipelines[name] else {
      if isAwaited(name) {
        throw node.error("\"\(name)\" reads this one, so this would be a cycle.")
      }
      let advice = name.description.suggestion(among: pipelines.keys.map(\.description))
      throw node.error("There is no pipeline \"\(name)\". \(advice ?? "Define it first.")")
    }
    if let ownName, pipeline.dependencies.contains(ownName) {
      throw node.error("\"\(name)\" reads \"\(ownName)\" already, so this would be a cycle.")
    }
    return pipeline
  }
}
