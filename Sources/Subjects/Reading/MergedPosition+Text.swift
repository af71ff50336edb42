import Core

/// Stands for a pattern, as it was written, in an event id.
struct PatternTag: Hashable, Sendable {
  fileprivate static let width = 6

  fileprivate let digits: DigitWord

  init(_ pattern: NamePattern) {
    let hash = CRC32(of: ArraySlice(pattern.description.utf8)).value
    digits = DigitWord(UInt64(hash), width: Self.width)
  }

  fileprivate init?(digits text: some Collection<UInt8>) {
    guard text.count == Self.width, let number = UInt64(idField: text) else { return nil }
    digits = DigitWord(number, width: Self.width)
  }
}

/// As text it is `m`, the epoch, the progress and the early places. Then come any of these, each after a
/// capital letter: `S` and the last stored sequence, `T` and the tags, and for each group `C` with
/// its progress and `P` with its patterns.
extension MergedPosition {
  func write(to text: inout [UInt8]) {
    epoch.write(tag: "m", to: &text)
    progress.write(to: &text, inFull: !earlyPlaces.isEmpty)
    for early in earlyPlaces {
      text.append(idField: early.incarnation)
      text.append(idField: UInt64(early.offset))
    }
    if let stored {
      text.append(ascii: "S")
      text.append(idField: stored)
    }
    if !tags.isEmpty {
      text.append(atMost: 1 + tags.count * PatternTag.width) { text in
        text.write(ascii: "T")
        for tag in tags { tag.digits.write(width: PatternTag.width, to: &text) }
      }
    }
    for group in groups {
      text.append(ascii: "C")
      group.progress.write(to: &text, inFull: false)
      text.append(ascii: "P")
      for index in group.patterns { text.append(idField: UInt64(index)) }
    }
  }

  var length: Int {
    var text: [UInt8] = []
    write(to: &text)
    return text.count
  }

  init?(_ text: String) {
    var rest = Array(text.utf8)[...]
    guard let (epoch, fields) = Epoch.read(String(utf8: rest.popSection()), tag: "m"),
      let progress = Progress(fields: fields.prefix(4)), fields.count <= 4 || fields.count % 2 == 0
    else { return nil }
    self.init(epoch: epoch, progress: progress)
    earlyPlaces = stride(from: 4, to: fields.count, by: 2).map {
      EarlyPlace(incarnation: fields[$0], offset: Int(fields[$0 + 1]))
    }
    if let section = rest.popSection(after: "S") {
      guard let fields = section.idFields, fields.count == 1 else { return nil }
      stored = fields[0]
    }
    if let section = rest.popSection(after: "T") {
      for start in stride(from: section.startIndex, to: section.endIndex, by: PatternTag.width) {
        guard let tag = PatternTag(digits: section[start...].prefix(PatternTag.width)) else {
          return nil
        }
        tags.append(tag)
      }
    }
    while let section = rest.popSection(after: "C") {
      guard let fields = section.idFields, let progress = Progress(fields: fields[...]),
        let indices = rest.popSection(after: "P")?.idFields
      else { return nil }
      groups.append(PatternGroup(progress: progress, patterns: indices.map { Int($0) }))
    }
    guard rest.isEmpty else { return nil }
  }
}

extension MergedPosition.Progress {
  fileprivate func write(to text: inout [UInt8], inFull: Bool) {
    text.append(idField: passed)
    guard backlog != nil || inFull else { return }
    text.append(idField: backlog?.began ?? 0)
    for field in (backlog?.origin ?? .byKind).fields { text.append(idField: field) }
  }

  fileprivate init?(fields: ArraySlice<UInt64>) {
    guard fields.count == 1 || fields.count == 4 else { return nil }
    self.init(passed: fields[0])
    guard fields.count == 4 else { return }
    guard let origin = Origin(tag: fields[2], value: fields[3]) else { return nil }
    if fields[1] > passed { backlog = MergedPosition.Backlog(began: fields[1], origin: origin) }
  }
}

extension ArraySlice<UInt8> {
  /// Takes what comes before the next capital letter.
  fileprivate mutating func popSection() -> Self {
    let section = prefix { !$0.isLetter || $0 == $0.lowercased }
    self = self[section.endIndex...]
    return section
  }

  fileprivate mutating func popSection(after letter: Unicode.Scalar) -> Self? {
    guard first == UInt8(ascii: letter) else { return nil }
    removeFirst()
    return popSection()
  }

  /// Its numbers, if it is nothing but fields with `-` before each.
  fileprivate var idFields: [UInt64]? {
    let parts = split(separator: UInt8(ascii: "-"), omittingEmptySubsequences: false)
    let numbers = parts.dropFirst().compactMap { UInt64(idField: $0) }
    return parts[0].isEmpty && numbers.count == parts.count - 1 ? numbers : nil
  }
}
