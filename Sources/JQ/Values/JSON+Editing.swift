import Core
import JSON

// Edits happen in place. One that throws leaves the value of no further use.
extension JSON {
  /// Changes a value, or returns false to say that it should not exist.
  typealias Change = (inout JSON) throws(Fault) -> Bool

  mutating func set(_ path: [JSON], to value: JSON, _ meter: Meter) throws(Fault) {
    try meter.nest(value, levels: path.count)
    try edit(at: path[...], meter) {
      $0 = value
      return true
    }
  }

  /// Changes what is at a path, and makes what is missing on the way unless the change declines.
  /// It is for the caller to tell the meter of nesting.
  @discardableResult
  mutating func edit(
    at path: ArraySlice<JSON>, _ meter: Meter, _ change: Change
  ) throws(Fault) -> Bool {
    try meter.descend()
    guard let key = path.first else { return try change(&self) }
    let wasNull = isNull
    let isKept: Bool
    switch key {
    case .string(let name) where wasNull || object != nil:
      isKept = try editMember(name, path.dropFirst(), meter, change)
    case .number(let number) where wasNull || array != nil:
      isKept = try editElement(number, path.dropFirst(), meter, change)
    case .object(let bounds) where wasNull || array != nil:
      isKept = try editSlice(bounds, path.dropFirst(), meter, change)
    case .object where string != nil: throw Fault("Cannot update string slices")
    case .array where array != nil: throw Fault("Cannot update field at array index of array")
    default: throw .notIndexable(self, by: key)
    }
    if wasNull, !isKept { self = .null }
    return isKept
  }

  private mutating func editMember(
    _ name: String, _ rest: ArraySlice<JSON>, _ meter: Meter, _ change: Change
  ) throws(Fault) -> Bool {
    var object = takeObject()
    try meter.detach(&object)
    try meter.scan(name)
    var member = object.take(name)
    let existed = member != nil
    var child = member.take() ?? .null
    let isKept = try child.edit(at: rest, meter, change)
    if isKept || existed { try meter.set(name, to: child, in: &object) }
    self = .object(object)
    return isKept
  }

  private mutating func editElement(
    _ number: Number, _ rest: ArraySlice<JSON>, _ meter: Meter, _ change: Change
  ) throws(Fault) -> Bool {
    var elements = takeArray()
    try meter.detach(&elements)
    guard let position = number.position(among: elements.count) else {
      throw Fault("Cannot set array element at NaN index")
    }
    let exists = elements.indices.contains(position)
    var child = exists ? elements[position].take() : .null
    let isKept = try child.edit(at: rest, meter, change)
    if isKept, !exists {
      guard position >= 0 else { throw Fault("Out of bounds negative array index") }
      guard position < 1 << 29 else { throw Fault("Array index too large") }
      try meter.build(elements: position + 1 - elements.count)
      elements += repeatElement(.null, count: position + 1 - elements.count)
    }
    if isKept || exists { elements[position] = child }
    self = .array(elements)
    return isKept
  }

  private mutating func editSlice(
    _ bounds: Object, _ rest: ArraySlice<JSON>, _ meter: Meter, _ change: Change
  ) throws(Fault) -> Bool {
    var elements = takeArray()
    let range = try bounds.range(among: elements.count)
    var slice = try meter.array(elements[range])
    let isKept = try slice.edit(at: rest, meter, change)
    if isKept {
      guard let replacement = slice.array else {
        throw Fault("A slice of an array can only be assigned another array")
      }
      try meter.build(elements: elements.count + replacement.count)
      elements.replaceSubrange(range, with: replacement)
    }
    self = .array(elements)
    return isKept
  }
}
