import JSON

/// The builtins that look for one value in another.
enum SearchBuiltins {
  static let all: [Builtin] = [
    Builtin("contains", checkedContains),
    Builtin("inside") { part, whole, meter throws(Fault) in
      try checkedContains(whole, part, meter)
    },
    Builtin("indices", indices),
    Builtin("_strindices") { input, needle, meter throws(Fault) in
      _ = try input.requireString("cannot be searched, as it is not a string")
      _ = try needle.requireString("is not a string")
      return try indices(in: input, of: needle, meter)
    },
    Builtin("index") { input, target, meter throws(Fault) in
      try indices(in: input, of: target, meter).indexed(by: 0, meter)
    },
    Builtin("rindex") { input, target, meter throws(Fault) in
      try indices(in: input, of: target, meter).indexed(by: -1, meter)
    },
  ]

  private static func checkedContains(
    _ whole: JSON, _ part: JSON, _ meter: Meter
  ) throws(Fault) -> JSON {
    guard whole.typeName == part.typeName else {
      throw Fault(whole, part, "cannot have their containment checked")
    }
    return .bool(try contains(whole, part, meter))
  }

  private static func contains(_ whole: JSON, _ part: JSON, _ meter: Meter) throws(Fault) -> Bool {
    try meter.descend()
    switch (whole, part) {
    case (.string(let text), .string(let needle)):
      return try meter.position(of: meter.bytes(of: needle), in: meter.bytes(of: text)[...]) != nil
    case (.array(let elements), .array(let wanted)):
      search: for part in wanted {
        for element in elements where try contains(element, part, meter) { continue search }
        return false
      }
      return true
    case (.object(let object), .object(let wanted)):
      for (key, part) in wanted {
        try meter.scan(key)
        guard let member = object[key], try contains(member, part, meter) else { return false }
      }
      return true
    default: return try meter.areEqual(whole, part)
    }
  }

  private static func indices(
    in input: JSON, of target: JSON, _ meter: Meter
  ) throws(Fault) -> JSON {
    switch (input, target) {
    case (.string(let text), .string(let needle)):
      try characterIndices(in: meter.bytes(of: text), of: meter.bytes(of: needle), meter)
    case (.array, _): try input.indexed(by: .array(target.array ?? [target]), meter)
    default: try input.indexed(by: target, meter)
    }
  }

  private static func characterIndices(
    in text: [UInt8], of needle: [UInt8], _ meter: Meter
  ) throws(Fault) -> JSON {
    var found: [JSON] = []
    var rest = text[...]
    var characters = 0
    while !needle.isEmpty, let start = try meter.position(of: needle, in: rest) {
      characters += rest[...start].count { !UTF8.isContinuation($0) }
      try meter.append(JSON(characters - 1), to: &found)
      rest = rest[(start + 1)...]
    }
    return .array(found)
  }
}
