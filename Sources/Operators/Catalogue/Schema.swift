import JSON

/// Helpers for building JSON Schema.
enum Schema {
  static func type(_ name: JSON) -> JSON { ["type": name] }

  static func reference(_ name: String) -> JSON { ["$ref": "#/$defs/\(name)"] }

  static func anyOf(_ schemas: [JSON]) -> JSON {
    schemas.count == 1 ? schemas[0] : ["anyOf": .array(schemas)]
  }

  static func choice(_ names: [String]) -> JSON { ["enum": .array(names.map(JSON.string))] }

  static func integer(atLeast minimum: Int) -> JSON {
    ["type": "integer", "minimum": JSON(minimum)]
  }

  static func array(of element: JSON) -> JSON { ["type": "array", "items": element] }

  /// An object with no members but these.
  static func object(_ members: JSON.Object, requiring required: [String] = []) -> JSON {
    let schema: JSON = [
      "type": "object", "properties": .object(members), "additionalProperties": false,
    ]
    return required.isEmpty
      ? schema : schema.adding(["required": .array(required.map(JSON.string))])
  }

  /// One of the schemas, or `{"$jq": …}` in its place.
  static func computable(_ schemas: JSON...) -> JSON { anyOf(schemas + [reference("computed")]) }
}

extension JSON {
  /// This schema with more keywords.
  func adding(_ keywords: Object) -> JSON {
    var schema = object ?? [:]
    for (keyword, value) in keywords { schema[keyword] = value }
    return .object(schema)
  }
}
