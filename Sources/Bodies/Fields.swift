import Core
import JSON

/// Strings grouped by name, in the order in which the names first came: a form, or headers.
struct Fields {
  /// The JSON that `write` makes is at least this long.
  private(set) var minimumSize = 0
  private var groups: [(name: String, values: [String])] = []
  /// Keyed by bytes, because `String` takes different spellings of a character to be equal.
  private var indices: [[UInt8]: Int] = [:]

  mutating func add(_ value: String, for name: String) {
    minimumSize += value.utf8.count + 2
    let key = Array(name.utf8)
    if let index = indices[key] { return groups[index].values.append(value) }
    minimumSize += key.count + 2
    indices[key] = groups.count
    groups.append((name, [value]))
  }

  /// Appends a JSON object with a member for each name.
  func write(to json: inout [UInt8], member: (_ values: [String], inout [UInt8]) -> Void) {
    json.append(ascii: "{")
    for (index, group) in groups.enumerated() {
      if index > 0 { json.append(ascii: ",") }
      json.append(jsonString: group.name)
      json.append(ascii: ":")
      member(group.values, &json)
    }
    json.append(ascii: "}")
  }
}
