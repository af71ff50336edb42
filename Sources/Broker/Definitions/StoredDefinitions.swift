package import Core
package import JSON
import Log

// Where a single server keeps the definitions of its pipelines and groups in keyed state.

private let definitionsOwner = "pipelines"
private let groupsOwner = "groups"
private let definitionsSection = "definitions"

extension StateKey {
  init(definitionOf pipeline: Name) {
    self.init(owner: definitionsOwner, section: definitionsSection, name: pipeline.description)
  }

  init(definitionOfGroup group: Name) {
    self.init(owner: groupsOwner, section: definitionsSection, name: group.description)
  }
}

extension KeyedState {
  package var pipelineDefinitions: [Name: JSON] { definitions(of: definitionsOwner) }

  /// As `GroupRecord` stores them.
  package var groupRecords: [Name: JSON] { definitions(of: groupsOwner) }

  private func definitions(of owner: String) -> [Name: JSON] {
    (owners[owner]?[definitionsSection] ?? [:]).reduce(into: [:]) { definitions, entry in
      if let name = Name(entry.key) { definitions[name] = JSON(minified: entry.value) }
    }
  }
}
