import Core
import JSON

/// Changes the part of a value that a path leads to, as `setpath` and the assignments do.
///
/// Edits happen in place, so that a loop of them does not copy the value each time. After an edit
/// has thrown, the value may be half changed and must be discarded.
enum PathEditor {
  /// Changes a value, or returns false to say that it should not exist.
  typealias Change = (inout JSON) throws(Fault) -> Bool

  static func set(_ path: [JSON], to newValue: JSON, in value: inout JSON, _ meter: Meter)
    throws(Fault)
  {
    try meter.nest(newValue, levels: path.count)
    try edit(&value, at: path[...], meter) {
      $0 = newValue
      return true
    }
  }

  /// Changes the value at a path, and returns what `change` returned. Missing containers on the way
  /// are created only if that is true. The caller must call `Meter.nest` for what it inserts.
  @discardableResult
  static func edit(
    _ value: inout JSON, at path: ArraySlice<JSON>, _ meter: Meter, _ change: Change
  ) throws(Fault) -> Bool {
    try meter.descend()
    guard let key = path.first else { return try change(&value) }
    let wasNull = value.isNull
    let isKept: Bool
    switch key {
    case .string(let name) where wasNull || value.object != nil:
      isKept = try editMember(name, of: &value, path.dropFirst(), meter, change)
    case .number(let number) where wasNull || value.array != nil:
      isKept = try editElement(number, of: &value, path.dropFirst(), meter, change)
    case .object(let bounds) where wasNull || value.array != nil:
      isKept = try editSlice(bounds, of: &value, path.dropFirst(), meter, change)
    case .object where value.string != nil: throw Fault("Cannot update string slices")
    case .array where value.array != nil: throw Fault("Cannot update field at array index of array")
    default: throw .notIndexable(value, by: key)
    }
    if wasNull, !isKept { value = .null }
    return isKept
  }

  private static func editMember(
    _ name: String, of value: inout JSON, _ rest: ArraySlice<JSON>, _ meter: Meter, _ change: Change
  ) throws(Fault) -> Bool {
    var object = value.takeObject()
    try meter.detach(&object)
    try meter.scan(name)
    var member = object.take(name)
    let existed = member != nil
    var child = member.take() ?? .null
    let isKept = try edit(&child, at: rest, meter, change)
    if isKept || existed { try meter.set(name, to: child, in: &object) }
    value = .object(object)
    return isKept
  }

  private static func editElement(
    _ number: JSON.Number, of value: inout JSON, _ rest: ArraySlice<JSON>, _ meter: Meter,
    _ change: Change
  ) throws(Fault) -> Bool {
    var elements = value.takeArray()
    try meter.detach(&elements)
    guard let position = number.position(among: elements.count) else {
      throw Fault("Cannot set array element at NaN index")
    }
    let exists = elements.indices.contains(position)
    var child = exists ? elements[position].take() : .null
    let isKept = try edit(&child, at: rest, meter, change)
    if isKept, !exists {
      guard position >= 0 else { throw Fault("Out of bounds negative array index") }
      guard position < 1 << 29 else { throw Fault("Array index too large") }
      try meter.build(elements: position + 1 - elements.count)
      elements += repeatElement(.null, count: position + 1 - elements.count)
    }
    if isKept || exists { elements[position] = child }
    value = .array(elements)
    return isKept
  }

  private static func editSlice(
    _ bounds: JSON.Object, of value: inout JSON, _ rest: ArraySlice<JSON>, _ meter: Meter,
    _ change: Change
  ) throws(Fault) -> Bool {
    var elements = value.takeArray()
    let range = try bounds.range(among: elements.count)
    var slice = try meter.array(elements[range])
    let isKept = try edit(&slice, at: rest, meter, change)
    if isKept {
      guard let replacement = slice.array else {
        throw Fault("A slice of an array can only be assigned another array")
      }
      try meter.build(elements: elements.count + replacement.count)
      elements.replaceSubrange(range, with: replacement)
    }
    value = .array(elements)
    return isKept
  }
}
