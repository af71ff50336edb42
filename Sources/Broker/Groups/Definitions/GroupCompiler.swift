package import Core
import JSON
package import Log
package import Operators
import Streams
import Subjects

/// Checks changes to groups against the groups, the pipelines and the limits. It changes nothing.
package struct GroupCompiler {
  package typealias Compiled = [(name: Name, record: GroupRecord, isNew: Bool)]

  let context: LoopContext

  private var registry: GroupRegistry { context.broker.groups }

  /// - Parameters:
  ///   - pipelines: Those that the same change defines.
  ///   - definitions: All pipelines, as they are before it.
  package func compile(
    _ nodes: [Name: DefinitionNode], if condition: DefinitionCondition? = nil,
    beside pipelines: PipelineCompiler.Compiled, among definitions: [Name: Pipeline]
  ) throws(BrokerError) -> Compiled {
    let changed = Dictionary(pipelines.map { ($0.name, $0.pipeline) }) { $1 }
    for (name, pipeline) in changed where !pipeline.isAlways && definitions[name]?.isAlways == true
    {
      try requireUnread(name)
    }
    var compiled = Compiled()
    for (name, node) in nodes.sorted(by: { $0.key < $1.key }) {
      let old = registry[name]?.record
      try require(condition, of: old)
      var definition: GroupDefinition
      do throws(DefinitionError) {
        definition = try GroupDefinition(node)
        if let source = definition.pipeline {
          try requireReadable(
            changed[source] ?? definitions[source], named: source, by: name, at: node)
        }
        if let push = node["push"] {
          try definition.push?.check(
            at: push, secrets: context.broker.secrets, outbound: context.services.outbound)
        }
      } catch {
        throw .invalidDefinition(error)
      }
      if let member = old.flatMap({ definition.memberThatConflicts(with: $0.definition) }) {
        throw .groupHasState(name, pointer: node.pointer + "/" + member)
      }
      definition.from = old?.definition.from ?? definition.from
      var record = old ?? GroupRecord(new: definition)
      record.definition = definition
      compiled.append((name, record, old == nil))
    }
    let added = compiled.count(where: \.isNew)
    guard added == 0 || registry.count + added <= context.limits.groups else {
      throw .tooManyGroups
    }
    return compiled
  }

  package func requireDeletable(_ name: Name, if condition: DefinitionCondition?)
    throws(BrokerError)
  {
    try require(condition, of: registry[name]?.record)
    guard registry[name] != nil else { throw .unknownGroup(name) }
  }

  /// Refuses to take a pipeline away from a group.
  package func requireUnread(_ pipeline: Name) throws(BrokerError) {
    if let reader = registry.all.first(where: { $0.record.definition.pipeline == pipeline }) {
      throw .inUse(by: Name(ofGroup: reader.name))
    }
  }

  private func require(_ condition: DefinitionCondition?, of record: GroupRecord?)
    throws(BrokerError)
  {
    if condition?.holds(for: record?.definition.digest) == false {
      throw .subject(.conditionFailed)
    }
  }

  private func requireReadable(
    _ pipeline: Pipeline?, named name: Name, by group: Name, at root: DefinitionNode
  )
    throws(DefinitionError)
  {
    let node = root["pipeline"] ?? root
    guard let pipeline else {
      throw node.error("There is no pipeline \"\(name)\". Define it first.")
    }
    guard pipeline.isAlways else {
      throw node.error(#"A group reads only a pipeline with "share": {"connect": "always"}."#)
    }
    guard context.storesDefinition(of: name) || !context.storesDefinition(of: group) else {
      throw node.error(
        "The pipeline \"\(name)\" is the demo's, and is not stored. Name a copy of it instead.")
    }
  }
}

extension GroupDefinition {
  /// As `DefinitionCondition` compares it.
  package var digest: UInt64 { JSON.object(members).digest }
}
