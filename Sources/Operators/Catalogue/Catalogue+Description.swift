import Core
package import JSON

extension Catalogue {
  /// The body of `GET /operators`: the sources and then the operators, each in order of family.
  package static let description: JSON = [
    "items": .array(
      Role.allCases.flatMap { role in
        listings.filter { $0.roles.contains(role) }.map { $0.description(as: role) }
      })
  ]
}

extension Listing {
  fileprivate func description(as role: Catalogue.Role) -> JSON {
    var item: JSON.Object = [
      "name": .string(entry.name), "role": .string(role.rawValue), "family": .string(family),
    ]
    if let tryName = entry.tryName { item["tryName"] = .string(tryName) }
    if let alias = entry.alias { item["alias"] = .string(alias) }
    item["form"] = entry.signature.form
    item["members"] = .array(entry.signature.members.map { $0.description })
    item["summary"] = .string(entry.summary)
    item["example"] = entry.example.call
    item["testCase"] = testCase
    return .object(item)
  }
}

extension Signature {
  fileprivate var form: JSON {
    switch self {
    case .nothing: "nothing"
    case .value: "value"
    case .object: "object"
    case .valueOrObject: "valueOrObject"
    }
  }
}

extension DeclaredMember {
  fileprivate var description: JSON {
    var member: JSON.Object = [
      "name": .string(name), "type": .string(notation.typeName), "required": .bool(isRequired),
    ]
    if let value = self.default { member["default"] = value }
    switch notation {
    case .wholeNumber(let minimum): member["minimum"] = JSON(minimum)
    case .number(let minimum, let maximum):
      member["minimum"] = JSON(minimum)
      member["maximum"] = maximum.map { JSON($0) }
    case .duration(let minimum) where minimum > .zero: member["minimum"] = "\(minimum)"
    case .choice(let names): member["choices"] = .array(names.map(JSON.string))
    default: break
    }
    return .object(member)
  }
}

extension Notation {
  fileprivate var typeName: String {
    switch self {
    case .boolean: "boolean"
    case .wholeNumber: "integer"
    case .number: "number"
    case .retries: "retries"
    case .duration: "duration"
    case .choice: "choice"
    case .string, .url: "string"
    case .headers: "headers"
    case .expression: "jq"
    case .value: "value"
    case .error: "error"
    case .type: "type"
    case .publisher: "publisher"
    case .stages: "[operator]"
    case .timelineStep: "step"
    case .array(let element): "[\(element.typeName)]"
    }
  }
}
