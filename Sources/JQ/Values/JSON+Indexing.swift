import JSON

extension JSON {
  /// `.[key]`. As in a path, the key of a slice is an object with `start` and `end`.
  func indexed(by key: JSON, _ meter: Meter) throws(Fault) -> JSON {
    switch (self, key) {
    case (.object(let object), .string(let name)):
      try meter.scan(name)
      return object[name] ?? .null
    case (.array(let elements), .number(let number)):
      guard let position = number.position(among: elements.count),
        elements.indices.contains(position)
      else { return .null }
      return elements[position]
    case (.array(let elements), .object(let bounds)):
      return try meter.array(elements[bounds.range(among: elements.count)])
    case (.string(let string), .object(let bounds)):
      try meter.scan(string)
      let scalars = string.unicodeScalars
      let range = try bounds.range(among: scalars.count)
      let slice = scalars.dropFirst(range.lowerBound).prefix(range.count)
      return try meter.string(string.utf8[slice.startIndex..<slice.endIndex])
    case (.array(let elements), .array(let run)):
      return try meter.array(meter.positions(of: run, in: elements).map { JSON($0) })
    case (.null, .string), (.null, .number), (.null, .object):
      return .null
    default:
      throw .notIndexable(self, by: key)
    }
  }
}

extension JSON.Number {
  /// Counts from the end if negative. The result may be out of bounds.
  func position(among count: Int) -> Int? { truncated.map { $0 < 0 ? $0 + count : $0 } }
}

extension JSON.Object {
  /// The positions that these bounds select. Fractions widen the range.
  func range(among count: Int) throws(Fault) -> Range<Int> {
    func bound(_ name: String, _ rule: FloatingPointRoundingRule) throws(Fault) -> Int? {
      let bound = self[name]
      if bound?.isNull == true { return nil }
      guard let offset = bound?.double else {
        throw Fault("Array/string slice indices must be integers")
      }
      if offset.isNaN { return nil }
      let position = offset < 0 ? offset + Double(count) : offset
      return Int(Swift.min(Swift.max(position, 0), Double(count)).rounded(rule))
    }
    let start = try bound("start", .down) ?? 0
    return try start..<Swift.max(start, bound("end", .up) ?? count)
  }
}
