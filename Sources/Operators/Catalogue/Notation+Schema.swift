import JSON

extension Notation {
  /// It refers to the `$defs` of `Catalogue.schema`.
  var schema: JSON {
    switch self {
    case .boolean: Schema.type("boolean")
    case .wholeNumber(let minimum): Schema.computable(Schema.integer(atLeast: minimum))
    case .number(let minimum, let maximum?):
      Schema.computable(["type": "number", "minimum": JSON(minimum), "maximum": JSON(maximum)])
    case .number(let minimum, nil): Schema.computable(["type": "number", "minimum": JSON(minimum)])
    case .retries: Schema.computable(Schema.integer(atLeast: 0), ["const": "unlimited"])
    case .duration: Schema.computable(Schema.reference("duration"))
    case .choice(let names): Schema.choice(names)
    case .string: Schema.computable(Schema.type("string"))
    case .url: Schema.computable(Schema.type("string"), Schema.reference("secret"))
    case .headers:
      Schema.anyOf([
        ["type": "object", "additionalProperties": Self.url.schema], Schema.reference("literal"),
      ])
    case .expression: Schema.type("string")
    case .value, .error: [:]
    case .type: Schema.type(["string", "array", "object"])
    case .publisher: Schema.reference("publisher")
    case .stages: Schema.array(of: Schema.reference("operator"))
    case .timelineStep: Self.stepSchema
    case .array(of: .value): Schema.computable(Schema.type("array"), Schema.reference("literal"))
    case .array(let element): Schema.array(of: element.schema)
    }
  }

  private static let stepSchema = Schema.object(
    ["at": number(minimum: 0).schema, "value": [:], "finish": ["const": true], "fail": [:]],
    requiring: ["at"]
  ).adding(["minProperties": 2, "maxProperties": 2])
}

extension Signature {
  /// The schema of the argument.
  var schema: JSON {
    let forms: [JSON] =
      switch self {
      case .nothing: []
      case .value(let member): [member.notation.schema]
      case .object: [objectSchema]
      case .valueOrObject(let members):
        members.prefix(1).map { $0.notation.schema } + [objectSchema]
      }
    return Schema.anyOf(forms + (needsArgument ? [] : [["enum": [.null, [:]]]]))
  }

  private var objectSchema: JSON {
    let properties = members.map { member in
      (member.name, member.notation.schema.adding(member.default.map { ["default": $0] } ?? [:]))
    }
    return Schema.object(
      JSON.Object(properties), requiring: members.filter { $0.isRequired }.map { $0.name })
  }
}
