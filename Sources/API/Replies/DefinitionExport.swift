import Broker
import Core
import JSON
import Operators
import Subjects

/// Goes through all definitions in the order of their names, a slice at a time, for a
/// `CollectionReply`.
///
/// Subjects that were created by first use are left out, since nobody defined them.
final class DefinitionExport {
  private enum Stage {
    case subjects(after: String?)
    case pipelines(after: Name?)
    case groups(after: Name?)
    case done
  }

  private static let sliceSize = 256

  private let directory: SubjectDirectory
  private let pipelines: PipelineRegistry
  private let groups: GroupRegistry
  private var stage = Stage.subjects(after: nil)

  init(of port: BrokerPort) {
    directory = port.subjects.directory
    pipelines = port.broker.pipelines
    groups = port.broker.groups
  }

  func reply(memory: ReplyMemory) -> CollectionReply {
    CollectionReply([.text(#"{"subjects":{"#)], memory: memory, followedBy: nextFragments)
  }

  private func nextFragments() -> [CollectionReply.Fragment]? {
    switch stage {
    case .subjects(let key): nextSubjects(after: key)
    case .pipelines(let name): nextPipelines(after: name)
    case .groups(let name): nextGroups(after: name)
    case .done: nil
    }
  }

  private func nextSubjects(after key: String?) -> [CollectionReply.Fragment] {
    let slice = directory.definitions(after: key, limit: Self.sliceSize)
    let members = slice.found.map { name, settings in
      CollectionReply.Fragment.element(key: name) { .object(settings.members) }
    }
    guard let next = slice.next else {
      stage = .pipelines(after: nil)
      return members + [.text(#"},"pipelines":{"#)]
    }
    stage = .subjects(after: next)
    return members
  }

  private func nextPipelines(after name: Name?) -> [CollectionReply.Fragment] {
    let names = pipelines.names(after: name, limit: Self.sliceSize)
    guard let last = names.last else {
      let hasGroups = groups.count > 0
      stage = hasGroups ? .groups(after: nil) : .done
      return [.text(hasGroups ? #"},"groups":{"# : "}}\n")]
    }
    stage = .pipelines(after: last)
    return names.map { [pipelines] name in
      .element(key: name.description) { pipelines.definition(of: name)?.definition }
    }
  }

  private func nextGroups(after name: Name?) -> [CollectionReply.Fragment] {
    let names = groups.names(after: name, limit: Self.sliceSize)
    guard let last = names.last else {
      stage = .done
      return [.text("}}\n")]
    }
    stage = .groups(after: last)
    return names.map { [groups] name in
      .element(key: name.description) { groups.definition(of: name).map { .object($0.members) } }
    }
  }
}
