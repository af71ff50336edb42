import JSON

/// Deletes parts of a value in place, as `del` and `delpaths` do.
enum PathDeleter {
  /// Deletes all the paths at once: removing one element does not shift what the others name.
  static func delete(_ paths: [[JSON]], from value: inout JSON, _ meter: Meter) throws(Fault) {
    try meter.spend(steps: 12)
    let sorted = try meter.comparing { comparer in
      paths.sorted { comparer.order(.array($0), .array($1)) == .ascending }
    }
    if sorted.first?.isEmpty == true {
      value = .null
    } else {
      try delete(sorted: sorted[...], from: &value, depth: 0, meter)
    }
  }

  /// The paths agree on their first `depth` keys, which lead here, and each has a further one.
  private static func delete(
    sorted paths: ArraySlice<[JSON]>, from value: inout JSON, depth: Int, _ meter: Meter
  ) throws(Fault) {
    var toDelete: [JSON] = []
    var rest = paths
    while !value.isNull, let shortest = rest.first {
      let key = shortest[depth]
      let others = try meter.comparing { comparer in
        rest.dropFirst().prefix { comparer.areEqual($0[depth], key) }
      }
      if shortest.count == depth + 1 {
        toDelete.append(key)
      } else if try !value.indexed(by: key, meter).isNull {
        try PathEditor.edit(&value, at: [key], meter) { child throws(Fault) in
          try delete(sorted: rest[..<others.endIndex], from: &child, depth: depth + 1, meter)
          return true
        }
      }
      rest = rest[others.endIndex...]
    }
    guard !toDelete.isEmpty else { return }
    if value.object != nil {
      try removeMembers(toDelete, from: &value, meter)
    } else {
      try removeElements(toDelete, from: &value, meter)
    }
  }

  private static func removeMembers(_ keys: [JSON], from value: inout JSON, _ meter: Meter)
    throws(Fault)
  {
    var names: Set<ExactString> = []
    for key in keys {
      guard let name = key.string else {
        throw Fault("Cannot delete \(key.typeName) field of object")
      }
      try meter.scan(name)
      names.insert(ExactString(name))
    }
    var object = value.takeObject()
    try meter.detach(&object)
    try meter.scan(keysOf: object)
    object.removeAll { names.contains(ExactString($0.key)) }
    value = .object(object)
  }

  private static func removeElements(_ keys: [JSON], from value: inout JSON, _ meter: Meter)
    throws(Fault)
  {
    guard let elements = value.array else {
      throw Fault("Cannot delete fields from \(value.typeName)")
    }
    try meter.build(elements: elements.count)
    var isKept = elements.map { _ in true }
    for key in keys {
      if let bounds = key.object {
        let range = try bounds.range(among: elements.count)
        try meter.scan(bytes: range.count)
        for position in range { isKept[position] = false }
      } else if let number = key.number {
        if let position = number.position(among: elements.count), isKept.indices ~= position {
          isKept[position] = false
        }
      } else {
        throw Fault("Cannot delete \(key.typeName) element of array")
      }
    }
    value = .array(zip(elements, isKept).compactMap { $1 ? $0 : nil })
  }
}
