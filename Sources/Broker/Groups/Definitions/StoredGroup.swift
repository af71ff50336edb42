package import Core
package import JSON
import Operators

/// What is stored of a group besides its progress.
package struct GroupRecord: Sendable {
  package var definition: GroupDefinition
  /// Its ids are encrypted with this, so that they cannot be guessed, and are no other group's.
  let idKey: [UInt8]
  /// On a single server, the private subject through which it commits. In a cluster its lease has that.
  var log: Name?

  init(new definition: GroupDefinition) {
    self.definition = definition
    idKey = (0..<DeliveryCipher.keySize).map { _ in .random(in: 0 ... .max) }
  }

  package init?(stored json: JSON) {
    guard let definition = json["definition"].flatMap({ try? GroupDefinition(DefinitionNode($0)) }),
      let key = json["idKey"]?.string.flatMap({
        try? BaseEncoding.base64.decode(ArraySlice($0.utf8))
      }),
      key.count == DeliveryCipher.keySize
    else { return nil }
    self.definition = definition
    idKey = key
    log = json["log"]?.string.flatMap(Name.stored)
  }

  package var stored: JSON {
    var members: JSON.Object = [
      "definition": .object(definition.members),
      "idKey": .string(String(utf8: BaseEncoding.base64.encode(idKey))),
    ]
    members["log"] = log.map { .string($0.description) }
    return .object(members)
  }
}

/// A group as every loop knows it.
struct StoredGroup: Sendable, SortedSetElement {
  let name: Name
  var record: GroupRecord
  /// `nil` in a cluster, unless this node holds the lease.
  var group: LoopBound<Group>?
  /// The term of its lease, if it has one.
  var term: UInt64?

  var sortKey: Name { name }
}

/// The groups, by name. Any thread may use it.
///
/// Whoever changes a group does so within `PipelineRegistry.withDefinitions`, since a group keeps its
/// pipeline from being deleted.
package final class GroupRegistry: Sendable {
  /// What the dead values of this server's groups take.
  let deadBytes = Gauge()
  /// No other lock is ever taken while this one is held.
  private let groups = Locked(SortedSet<StoredGroup>())

  package var count: Int { groups.withLock { $0.count } }

  /// The first `limit` names after this one, in order.
  package func names(after name: Name?, limit: Int) -> [Name] {
    groups.withLock { $0.elements(after: name, limit: limit) }.map(\.name)
  }

  package func definition(of name: Name) -> GroupDefinition? { self[name]?.record.definition }

  var all: [StoredGroup] { groups.withLock { Array($0.elements(after: nil, limit: .max)) } }

  subscript(name: Name) -> StoredGroup? { groups.withLock { $0[name] } }

  func set(_ group: StoredGroup) {
    groups.withLock { groups in
      groups.remove(group.name)
      groups.insert(group)
    }
  }

  func remove(_ name: Name) -> StoredGroup? {
    groups.withLock { groups in
      defer { groups.remove(name) }
      return groups[name]
    }
  }
}
