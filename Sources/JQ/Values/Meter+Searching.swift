import JSON

extension Meter {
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
