import JSON

// Matches as programs see them.
extension Matcher {
  /// Turns offsets in bytes into offsets in code points, counting on from the last one.
  struct CodePointCounter {
    fileprivate var byte = 0
    fileprivate var codePoint = 0
  }

  func text(of range: Range<Int>?) throws(Fault) -> JSON {
    try meter.spend(steps: 1)
    guard let range else { return .null }
    return try meter.string(subject[range])
  }

  /// What `capture` gives, and what the replacement of `sub` sees.
  func namedGroups(of match: Match) throws(Fault) -> JSON {
    var groups = JSON.Object()
    for case (let name?, let range) in zip(regex.groupNames, match.groups) {
      try meter.set(name, to: text(of: range), in: &groups)
    }
    return .object(groups)
  }

  /// What `match` gives.
  func description(of match: Match, _ counter: inout CodePointCounter) throws(Fault) -> JSON {
    var whole = try describe(match.whole, &counter)
    var captures: [JSON] = []
    for (name, range) in zip(regex.groupNames, match.groups) {
      var group = try describe(range, &counter)
      // jq has the members of an empty group in another order.
      if range?.isEmpty != false { group.swapAt(1, 2) }
      captures.append(.object(JSON.Object(group + [("name", name.map(JSON.string) ?? .null)])))
    }
    whole.append(("captures", .array(captures)))
    return .object(JSON.Object(whole))
  }

  private func describe(_ range: Range<Int>?, _ counter: inout CodePointCounter) throws(Fault) -> [(
    String, JSON
  )] {
    try meter.spend(steps: 6)
    try meter.build(members: 4)
    guard let range else { return [("offset", -1), ("length", 0), ("string", .null)] }
    let start = try codePoints(before: range.lowerBound, &counter)
    let end = try codePoints(before: range.upperBound, &counter)
    return [
      ("offset", JSON(start)), ("length", JSON(end - start)), ("string", try text(of: range)),
    ]
  }

  private func codePoints(before byte: Int, _ counter: inout CodePointCounter) throws(Fault) -> Int
  {
    let between = subject[min(byte, counter.byte)..<max(byte, counter.byte)]
    try meter.scan(bytes: between.count)
    let count = between.count { !UTF8.isContinuation($0) }
    counter.codePoint += byte < counter.byte ? -count : count
    counter.byte = byte
    return counter.codePoint
  }
}
