import Core
package import JSON

extension Catalogue {
  /// The body of `GET /schema.json`. It accepts every valid definition, and some invalid ones: only
  /// `PUT` checks jq programs, names, and rules between members.
  package static let schema = JSON.object([
    "$schema": "https://json-schema.org/draft/2020-12/schema", "title": "A Weir pipeline",
  ]).adding(pipelineSchema.object ?? [:]).adding(["$defs": definitions])

  private static let pipelineSchema = Schema.object(
    [
      "description": Schema.type("string"), "params": Schema.type("object"),
      "source": Schema.reference("source"), "operators": Notation.stages.schema,
      "share": Schema.anyOf([Schema.type("boolean"), sharingSchema]),
    ]
  ).adding(["anyOf": [["required": ["source"]], ["required": ["operators"]]]])

  private static let definitions: JSON = [
    "source": callSchema(of: .source),
    "operator": callSchema(of: .operator),
    "publisher": Schema.anyOf([
      Schema.reference("source"),
      Schema.object(
        ["source": Schema.reference("source"), "operators": Notation.stages.schema],
        requiring: ["source"]),
    ]),
    "duration": ["type": "string", "pattern": #"^[0-9]+(\.[0-9]+)?(ms|s|m|h|d)$"#],
    "computed": Schema.object(["$jq": Schema.type("string")], requiring: ["$jq"]),
    "literal": Schema.object(["$literal": [:]], requiring: ["$literal"]),
    "secret": Schema.object(
      ["$secret": ["type": "string", "pattern": "^[A-Z0-9_]+$"], "prefix": Schema.type("string")],
      requiring: ["$secret"]),
  ]

  private static let sharingSchema = Schema.object([
    "replay": Schema.integer(atLeast: 0),
    "connect": Schema.choice(Sharing.Connect.allCases.map(\.rawValue)),
    "onChange": Schema.choice(Sharing.OnChange.allCases.map(\.rawValue)),
    "whenFull": Schema.choice(LogSettings.WhenFull.allCases.map(\.rawValue)),
    "retain": Schema.object([
      "values": Schema.integer(atLeast: 1),
      "bytes": Schema.anyOf([Schema.integer(atLeast: 1), Schema.type("string")]),
      "age": Schema.anyOf([Schema.reference("duration"), Schema.type("null")]),
    ]),
  ])

  /// A bare name, or an object with one key.
  private static func callSchema(of role: Role) -> JSON {
    let entries = entries(of: role)
    let arguments = entries.flatMap { entry in
      let argument = entry.signature.schema.adding(["description": .string(entry.summary)])
      return entry.names.map { ($0, argument) }
    }
    return Schema.anyOf([
      Schema.choice(entries.filter { !$0.signature.needsArgument }.flatMap(\.names)),
      Schema.object(JSON.Object(arguments)).adding(["minProperties": 1, "maxProperties": 1]),
    ])
  }
}
