extension JSON {
  /// About how much memory the arrays and objects take, besides their text.
  package var structureSize: Int {
    var size = 0
    switch self {
    case .array(let array):
      let elements = array.span
      for index in elements.indices { size += elements[index].structureSize }
      return size + Self.structureSize(ofElements: array.count)
    case .object(let object):
      let members = object.members
      for index in members.indices { size += members[index].value.structureSize }
      return size + Self.structureSize(ofMembers: members.count)
    case .null, .bool, .number, .string: return 0
    }
  }

  static func structureSize(ofElements count: Int) -> Int {
    allocationHeader + count * MemoryLayout<JSON>.stride
  }

  static func structureSize(ofMembers count: Int) -> Int {
    allocationHeader + count * MemoryLayout<Object.Member>.stride
  }

  private static var allocationHeader: Int { 32 }
}
