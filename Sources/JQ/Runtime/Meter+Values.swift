import Core
import JSON

// Operations on values whose cost depends on their size.
extension Meter {
  func comparing<Result>(_ body: (inout Comparer) -> Result) throws(Fault) -> Result {
    let budget = max(0, stepsLeft)
    var comparer = Comparer(steps: budget)
    let result = body(&comparer)
    try spend(steps: comparer.steps < 0 ? .max : budget - comparer.steps)
    return result
  }

  func order(_ left: JSON, _ right: JSON) throws(Fault) -> Order {
    try comparing { $0.order(left, right) }
  }

  /// Unlike `JSON`'s own equality, this takes NaN to differ from itself.
  func areEqual(_ left: JSON, _ right: JSON) throws(Fault) -> Bool {
    try comparing { $0.areEqual(left, right) } && left.double?.isNaN != true
  }

  func encode(_ value: JSON) throws(Fault) -> String {
    let bytesPerStep = 4
    let room = min(memoryLeft, max(0, stepsLeft).saturatingMultiplied(by: bytesPerStep))
    var measurer = JSONMeasurer(room: room, maxDoubles: stepsLeft / Self.stepsPerDouble)
    _ = measurer.measure(value, depth: .max)
    let size = room - measurer.room
    try spend(steps: 1 + size / bytesPerStep + measurer.doubles * Self.stepsPerDouble)
    try build(bytes: size)
    return String(utf8: value.canonicalText)
  }

  /// A string as it is, and anything else as JSON.
  func text(of value: JSON) throws(Fault) -> String {
    if case .string(let string) = value { string } else { try encode(value) }
  }

  func bytes(of string: String) throws(Fault) -> [UInt8] {
    try spend(steps: 1 + string.utf8.count / 8)
    return Array(string.utf8)
  }

  func string(_ bytes: some Collection<UInt8>) throws(Fault) -> JSON {
    try build(bytes: bytes.count)
    return .string(String(utf8: bytes))
  }

  func array(_ elements: some Collection<JSON>) throws(Fault) -> JSON {
    try build(elements: elements.count)
    return .array(Array(elements))
  }

  func append(_ element: JSON, to elements: inout [JSON]) throws(Fault) {
    try build(elements: 1)
    try nest(element)
    elements.append(element)
  }

  /// Appends to a string. The existing text is charged for only if it had to be copied.
  func append(_ suffix: String, to string: inout String) throws(Fault) {
    try build(bytes: suffix.utf8.count)
    let count = string.utf8.count
    let address = string.storageAddress
    string += suffix
    if string.storageAddress != address { try build(bytes: count) }
  }

  func set(_ key: String, to value: JSON, in object: inout JSON.Object) throws(Fault) {
    try scan(key)
    let count = object.count
    object[key] = value
    if object.count > count { try build(members: 1) }
  }

  /// Makes an array's storage unique before a change, and charges for the copy if that takes one.
  func detach(_ elements: inout [JSON]) throws(Fault) {
    if elements.detach() { try build(elements: elements.count) }
  }

  func detach(_ object: inout JSON.Object) throws(Fault) {
    guard object.detach() else { return }
    try build(members: object.count)
    try scan(keysOf: object)
  }

  func scan(keysOf object: JSON.Object) throws(Fault) {
    try spend(steps: object.count)
    try scan(bytes: object.reduce(0) { $0 + $1.key.utf8.count })
  }

  /// Where a run of elements starts, overlaps included. An empty run is nowhere.
  func positions(of run: [JSON], in elements: [JSON]) throws(Fault) -> [Int] {
    guard !run.isEmpty, run.count <= elements.count else { return [] }
    var found: [Int] = []
    for start in 0...elements.count - run.count {
      let matches = try comparing { comparer in
        elements[start...].starts(with: run) { comparer.areEqual($0, $1) && comparer.steps >= 0 }
      }
      if matches { found.append(start) }
    }
    return found
  }

  /// Where `needle` next starts. The caller has paid for one pass over `text`.
  func position(of needle: [UInt8], in text: ArraySlice<UInt8>) throws(Fault) -> Int? {
    guard let head = needle.first else { return text.startIndex }
    var starts = text.dropLast(needle.count - 1)
    while let start = starts.firstIndex(of: head) {
      var length = 1
      while length < needle.count, text[start + length] == needle[length] { length += 1 }
      try spend(steps: 1 + length / Comparer.bytesPerStep)
      if length == needle.count { return start }
      starts = starts[(start + 1)...]
    }
    return nil
  }

  /// An empty separator splits into characters.
  func split(_ string: String, at separator: String) throws(Fault) -> JSON {
    var pieces: [JSON] = []
    if separator.isEmpty {
      try spend(steps: string.utf8.count)
      for scalar in string.unicodeScalars { try append(.string(String(scalar)), to: &pieces) }
    } else if !string.isEmpty {
      let needle = try bytes(of: separator)
      var rest = try bytes(of: string)[...]
      while let end = try position(of: needle, in: rest) {
        try append(self.string(rest[..<end]), to: &pieces)
        rest = rest[(end + needle.count)...]
      }
      try append(self.string(rest), to: &pieces)
    }
    return .array(pieces)
  }
}

extension String {
  /// The address of the bytes, which is only compared, to see whether they moved.
  fileprivate var storageAddress: Int? {
    utf8.withContiguousStorageIfAvailable { Int(bitPattern: $0.baseAddress) }
  }
}
