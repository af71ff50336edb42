extension JSON {
  /// A JSON object. Its members stay in the order in which their keys were first set.
  package struct Object: Sendable {
    package typealias Element = (key: String, value: JSON)

    /// A struct rather than a tuple, because the runtime frees an array of tuples field by field,
    /// which takes four times as long.
    struct Member {
      let key: String
      var value: JSON
    }

    /// Up to this many members, a scan is faster than hashing.
    private static var scanLimit: Int { 16 }

    private(set) var members: [Member] = []
    /// Where each key is, once there are too many to scan.
    private var positions: [ExactString: Int]?

    package init() {}

    package init(minimumCapacity: Int) { members.reserveCapacity(minimumCapacity) }

    /// If a key is repeated, the member has the position of the first and the value of the last.
    package init(_ members: some Sequence<(String, JSON)>) {
      self.init(minimumCapacity: members.underestimatedCount)
      for (key, value) in members { set(key, to: value) }
    }

    package var keys: [String] { members.map(\.key) }
    package var values: [JSON] { members.map(\.value) }

    /// Setting `nil` removes the member, in linear time. `removeAll(where:)` removes many.
    package subscript(key: String) -> JSON? {
      get {
        guard let position = position(of: key) else { return nil }
        return members[position].value
      }
      set {
        if let newValue {
          set(key, to: newValue)
        } else if let position = position(of: key) {
          members.remove(at: position)
          reindex()
        }
      }
    }

    /// Returns a member's value and leaves `null`, so that the value can change without a copy.
    package mutating func take(_ key: String) -> JSON? {
      guard let position = position(of: key) else { return nil }
      defer { members[position].value = .null }
      return members[position].value
    }

    /// Makes the storage of the members unique, and returns whether that took a copy.
    package mutating func detach() -> Bool { members.detach() }

    package mutating func removeAll(where isRemoved: (Element) -> Bool) {
      members.removeAll { isRemoved(($0.key, $0.value)) }
      reindex()
    }

    private mutating func set(_ key: String, to value: JSON) {
      guard let position = position(of: key) else { return append(value, forNewKey: key) }
      members[position].value = value
    }

    /// Skips the search for the key, which the caller knows to be absent.
    package mutating func append(_ value: consuming JSON, forNewKey key: consuming String) {
      if members.count > Self.scanLimit { positions?[ExactString(copy key)] = members.count }
      members.append(Member(key: key, value: value))
      if members.count == Self.scanLimit + 1 { reindex() }
    }

    private func position(of key: String) -> Int? {
      if let positions { return positions[ExactString(key)] }
      let key = ExactString(key)
      let members = members.span
      for position in members.indices where ExactString(members[position].key).isIdentical(to: key)
      {
        return position
      }
      for position in members.indices where ExactString(members[position].key) == key {
        return position
      }
      return nil
    }

    private mutating func reindex() {
      positions = nil
      guard members.count > Self.scanLimit else { return }
      let places = members.enumerated().lazy.map { (ExactString($1.key), $0) }
      positions = Dictionary(places) { first, _ in first }
    }
  }
}

extension JSON.Object: RandomAccessCollection {
  package var startIndex: Int { 0 }
  package var endIndex: Int { members.count }
  package subscript(position: Int) -> Element { (members[position].key, members[position].value) }
}

extension JSON.Object: Hashable {
  package static func == (left: Self, right: Self) -> Bool { JSON.object(left) == .object(right) }

  package func hash(into hasher: inout Hasher) {
    // A sum does not depend on the order of the members.
    var sum = 0
    for (key, value) in self {
      var member = Hasher()
      member.combine(ExactString(key))
      member.combine(value)
      sum &+= member.finalize()
    }
    hasher.combine(sum)
  }
}

extension JSON.Object: ExpressibleByDictionaryLiteral {
  package init(dictionaryLiteral members: (String, JSON)...) { self.init(members) }
}
