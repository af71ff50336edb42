import Core
import JSON
import Signals
import Streams

/// The `$acc` of `scan` and `reduce`.
struct Accumulator {
  private let next: Expression
  private var scope: Scope
  private let initial: Payload
  private(set) var value: Payload
  /// The latest time among the values that it has added.
  private(set) var time = Timestamp.earliest

  init(_ initial: Computed<Payload>, next: Expression, in scope: Scope) throws(StreamError) {
    self.next = next
    value = try initial.value(in: scope)
    self.initial = value
    self.scope = scope.bindingAndReserving(value.value)
  }

  var footprint: Int { value.footprint }

  var holdsState: Bool { value.size != initial.size || value.value != initial.value }

  mutating func add(_ item: Item) throws(Rejection) {
    let result =
      if let result = try next.first(forTextOf: item.payload, in: scope) { result } else {
        try next.first(for: item.value, in: scope)
      }
    value = Payload(checked: result)
    time = max(time, item.time)
    scope.rebind(to: result)
  }

  mutating func addMemory(to list: inout PrefetchList) {
    list.add(boxOf: &self)
    list.add(elementsOf: scope.variables)
  }

  mutating func transfer(_ archive: Archive) {
    archive.transfer(&value)
    archive.transfer(publishTime: &time)
    if archive.isRestoring { scope.rebind(to: value.parse()) }
  }
}
