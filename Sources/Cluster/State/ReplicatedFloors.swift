import Core
import Subjects

/// Where each node's slowest reader stands in each `block` subject.
///
/// The table is told the earliest among the other nodes. It knows this node's readers at first hand.
final class ReplicatedFloors {
  /// By subject, and then by node.
  typealias Shared = [Name: [UInt64: Int]]

  private(set) var shared = Shared()
  /// The nodes that may have a floor anywhere.
  private(set) var nodes: Set<UInt64> = []
  private let table: SubjectTable
  private let node: UInt64
  private let changes: ReaderChanges

  init(of table: SubjectTable, on node: UInt64, changes: ReaderChanges) {
    self.table = table
    self.node = node
    self.changes = changes
  }

  func restore(_ snapshot: Shared) {
    for (name, floors) in snapshot {
      for (node, offset) in floors { set(offset, of: node, in: name) }
    }
  }

  func set(_ offset: Int?, of reporter: UInt64, in name: Name) {
    guard let subject = table.catalog.established(name) else { return }
    var floors = shared[name] ?? [:]
    floors[reporter] = offset
    shared[name] = floors.isEmpty ? nil : floors
    nodes.insert(reporter)
    floors[node] = nil
    table.remoteReaders.setFloor(floors.values.min(), in: subject)
    if reporter == node { changes.noteMove(in: name, isUrgent: true) }
  }

  /// For a node that has left, or has fallen silent. If it comes back, it reports its floors again.
  func remove(_ node: UInt64) {
    for (name, floors) in shared where floors[node] != nil { set(nil, of: node, in: name) }
    nodes.remove(node)
  }

  func subjectDidEnd(_ subject: Subject) { shared[subject.name] = nil }
}
