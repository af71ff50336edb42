import Core

/// Finds the subjects that match a pattern, wherever its wildcards stand.
///
/// It is an inverted index. Each subject is listed under each segment of its name with that
/// segment's position, and under its number of segments. A search goes through only the shortest of
/// the lists that every match has to be in.
struct NameIndex {
  /// The hash of a segment and its position. A collision only adds a subject to look at.
  private typealias Key = Int

  /// Most segments, such as a user's id, are in one name only, and a set for each would be large.
  private var unique: [Key: Subject] = [:]
  private var shared: [Key: Set<Subject>] = [:]
  private var bySegmentCount: [Int: Set<Subject>] = [:]

  mutating func insert(_ subject: Subject) {
    guard !subject.name.isPrivate else { return }
    let segments = Self.segments(of: subject.name.description)
    bySegmentCount[segments.count, default: []].insert(subject)
    for key in segments.enumerated().map(Self.key) where shared[key]?.insert(subject) == nil {
      if let other = unique.removeValue(forKey: key) {
        shared[key] = [other, subject]
      } else {
        unique[key] = subject
      }
    }
  }

  mutating func remove(_ subject: Subject) {
    guard !subject.name.isPrivate else { return }
    let segments = Self.segments(of: subject.name.description)
    bySegmentCount[segments.count]?.remove(subject)
    for key in segments.enumerated().map(Self.key) {
      unique[key] = nil
      shared[key]?.remove(subject)
      if shared[key]?.isEmpty == true { shared[key] = nil }
    }
  }

  /// In no order.
  func subjects(matching pattern: NamePattern) -> [Subject] {
    let segments = Self.segments(of: pattern.description)
    let isOpenEnded = segments.last == "**"
    var candidates = bySegmentCount.compactMap { count, subjects in
      count == segments.count || (isOpenEnded && count > segments.count) ? subjects : nil
    }
    for (position, segment) in segments.enumerated() where segment.first != "*" {
      let key = Self.key(position: position, segment: segment)
      let listed = shared[key] ?? unique[key].map { [$0] } ?? []
      if listed.count < candidates.reduce(0, { $0 + $1.count }) { candidates = [listed] }
    }
    return candidates.joined().filter { pattern.matches($0.name) }
  }

  private static func segments(of text: String) -> [Substring] {
    text.utf8.split(separator: UInt8(ascii: ".")).map(Substring.init)
  }

  private static func key(position: Int, segment: Substring) -> Key {
    var hasher = Hasher()
    hasher.combine(position)
    hasher.combine(segment)
    return hasher.finalize()
  }
}
