package import Core

/// The pipelines that a definition may name.
package struct Library {
  private let pipelines: [Name: Pipeline]
  private let ownName: Name?

  /// `ownName` is the name that the definition is to have, which it must not reach again.
  package init(_ pipelines: [Name: Pipeline] = [:], defining ownName: Name? = nil) {
    self.pipelines = pipelines
    self.ownName = ownName
  }

  func pipeline(named name: Name, at node: DefinitionNode) throws(DefinitionError) -> Pipeline {
    guard name != ownName else { throw node.error("A pipeline cannot read itself.") }
    guard let pipeline = pipelines[name] else {
      let advice = name.description.suggestion(among: pipelines.keys.map(\.description))
      throw node.error("There is no pipeline \"\(name)\". \(advice ?? "Define it first.")")
    }
    if let ownName, pipeline.dependencies.contains(ownName) {
      throw node.error("\"\(name)\" reads \"\(ownName)\" already, so this would be a cycle.")
    }
    return pipeline
  }
}
