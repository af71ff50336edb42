import Core
import JSON

/// The value that `as=request` publishes: `{"headers":{…},"body":"…"}`.
enum RequestEnvelope {
  private static let credentials: Set = ["authorization", "cookie"]

  /// A repeated header has its values joined by commas, as RFC 9110 combines them.
  static func write(
    headers: [(name: String, value: String)], body: ArraySlice<UInt8>, limit: Int,
    to json: inout [UInt8]
  ) throws(BodyError) {
    guard body.count <= limit else { throw .valueTooLarge(limit: limit) }
    var fields = Fields()
    for (name, value) in headers {
      let name = name.lowercased()
      if !credentials.contains(name) { fields.add(value, for: name) }
    }
    json.append(ascii: #"{"headers":"#)
    fields.write(to: &json) { values, json in
      json.append(jsonString: values.joined(separator: ", "))
    }
    json.append(ascii: #","body":"#)
    json.append(jsonString: try String(checking: body))
    json.append(ascii: "}")
  }
}
