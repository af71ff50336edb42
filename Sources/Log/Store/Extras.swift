package import Signals

/// What may be committed besides values. Most writes have none of it, and then it is one `nil`.
@usableFromInline
package struct Extras: Sendable {
  fileprivate struct Fields {
    var provenances: [Provenance] = []
    var signals: [Signal] = []
    var ending: Ending?
    var key: IdempotencyKey?
    var state: [StateEdit] = []
    var fence: Fence?
    var condition: DefinitionCondition?
  }

  /// It is changed only while it has one owner.
  @usableFromInline
  final class Box: @unchecked Sendable {
    fileprivate var fields: Fields

    fileprivate init(_ fields: Fields) { self.fields = fields }
  }

  @usableFromInline private(set) var box: Box?

  package init() {}

  @inlinable package var isEmpty: Bool { box == nil }

  /// One for each value, or none if all are direct.
  package var provenances: [Provenance] {
    get { box?.fields.provenances ?? [] }
    _modify { yield &ownBox().fields.provenances }
  }

  /// They follow the values.
  package var signals: [Signal] {
    get { box?.fields.signals ?? [] }
    _modify { yield &ownBox().fields.signals }
  }

  package var ending: Ending? {
    get { box?.fields.ending }
    set { ownBox().fields.ending = newValue }
  }

  package var key: IdempotencyKey? {
    get { box?.fields.key }
    set { ownBox().fields.key = newValue }
  }

  /// Keyed state that is stored if and only if the write is.
  package var state: [StateEdit] {
    get { box?.fields.state ?? [] }
    set { ownBox().fields.state = newValue }
  }

  package var fence: Fence? {
    get { box?.fields.fence }
    set { ownBox().fields.fence = newValue }
  }

  /// For a deletion, what has to be true of the subject's settings.
  package var condition: DefinitionCondition? {
    get { box?.fields.condition }
    set { ownBox().fields.condition = newValue }
  }

  private mutating func ownBox() -> Box {
    if isKnownUniquelyReferenced(&box), let box { return box }
    let copy = Box(box?.fields ?? Fields())
    box = copy
    return copy
  }
}
