package import Core
package import JSON
import Log

// Where a single server keeps the definitions of its pipelines in keyed state.

private let definitionsOwner = "pipelines"
private let definitionsSection = "definitions"

extension StateKey {
  init(definitionOf pipeline: Name) {
    self.init(owner: definitionsOwner, section: definitionsSection, name: pipeline.description)
  }
}

extension KeyedState {
  package var pipelineDefinitions: [Name: JSON] {
    (owners[definitionsOwner]?[definitionsSection] ?? [:]).reduce(into: [:]) { definitions, entry in
      if let name = Name(entry.key) { definitions[name] = JSON(minified: entry.value) }
    }
  }
}
