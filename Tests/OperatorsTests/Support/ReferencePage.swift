import JSON
import Operators

/// The text of docs/operators.md, from what `GET /operators` gives.
enum ReferencePage {
  private static let introduction = """
    # Sources and operators

    <!-- Written by `make docs` from the entries in Sources/Operators. Change them, not this page. -->

    [Pipelines](pipelines.md) explains the language, and `GET /operators` serves this catalogue. Each example is a test
    case: put it in an array in a file, and run `weir test FILE`.

    A call is an object with one key, or a bare name if no member is required. A `try` twin fails the stream where the
    plain operator would skip a value.

    | Type | Is |
    |---|---|
    | `jq` | A jq program, as a string |
    | `duration` | A number and a unit: `"250ms"`, `"1.5s"`, `"2m"`, `"1h"`, `"1d"` |
    | `publisher` | A source, or `{"source": …, "operators": […]}` |
    | `value`, `error` | Any JSON; an object with a string `code` |
    | `step` | `{"at": MILLISECONDS}` with `value`, `"finish": true` or `fail` |
    | `retries` | A count, or `"unlimited"` |
    | `type` | [A type](pipelines.md#types) |
    | `headers` | An object of strings |
    """

  static var text: String {
    let items = Catalogue.description["items"]?.array ?? []
    let families = items.firstOfEach { $0["family"] }.map { $0.text("family") }
    let groups = families.sorted { ($0 == "sources" ? "" : $0) < ($1 == "sources" ? "" : $1) }
      .map { family in
        (
          title: family.prefix(1).uppercased() + family.dropFirst(),
          items: items.filter { $0.text("family") == family }.firstOfEach { $0["name"] }
            .sorted { $0.text("name") < $1.text("name") }
        )
      }
    let index = groups.map { title, items in
      let links = items.map { item in
        let anchor = String(heading(for: item).lowercased().map { $0 == " " ? "-" : $0 })
        return "[`\(item.text("name"))`](#\(anchor))"
      }
      return "| \(title) | \(links.joined(separator: ", ")) |"
    }
    let sections = groups.flatMap { title, members in
      ["## \(title)"]
        + members.flatMap { item in
          paragraphs(
            for: item,
            roles: items.filter { $0["summary"] == item["summary"] }.map { $0.text("role") })
        }
    }
    let table = (["| Family | Names |", "|---|---|"] + index).joined(separator: "\n")
    return ([introduction, table] + sections).joined(separator: "\n\n") + "\n"
  }

  /// The source and the operator `pipeline` are two entries with one name.
  private static func heading(for item: JSON) -> String {
    item.text("name")
      + (item["name"] == "pipeline" && item["role"] == "operator" ? " as an operator" : "")
  }

  private static func paragraphs(for item: JSON, roles: [String]) -> [String] {
    let members = item["members"]?.array ?? []
    var notes = [item.text("summary")]
    if roles.count > 1 { notes.append("It is both a source and an operator.") }
    if let twin = item["tryName"]?.string { notes.append("Its twin is `\(twin)`.") }
    if let alias = item["alias"]?.string { notes.append("`\(alias)` is another name for it.") }
    let details = members.map { "- `\($0.text("name"))`: \(description(of: $0))" }
    let argument: [String] =
      switch item["form"] {
      case "value": members.map { "Argument: \(description(of: $0))." }
      case "object": ["Argument: an object.", details.joined(separator: "\n")]
      case "valueOrObject":
        [
          "Argument: an object, or its first member's value alone.",
          details.joined(separator: "\n"),
        ]
      default: []
      }
    return ["### \(heading(for: item))", notes.joined(separator: " ")] + argument
      + [block(of: item["testCase"] ?? [:])]
  }

  private static func description(of member: JSON) -> String {
    let choices = member["choices"]?.array?.map { "`\($0)`" }.joined(separator: " or ")
    let minimum = member["minimum"].map { least in
      member["maximum"].map { "from \(least) to \($0)" }
        ?? "at least \(least.string ?? least.description)"
    }
    let presence =
      member["default"].map { "`\($0)` by default" }
      ?? (member["required"] == true ? nil : "optional")
    return [choices ?? "`\(member.text("type"))`", minimum, presence].compactMap(\.self)
      .joined(separator: ", ")
  }

  /// A member on each line, or a step on each where they are too many for one.
  private static func block(of testCase: JSON) -> String {
    let lines = (testCase.object ?? [:]).map { key, value in
      guard let steps = value.array, spaced(value).count > 100 else {
        return "  \"\(key)\": \(spaced(value))"
      }
      return "  \"\(key)\": [\n\(steps.map { "    " + spaced($0) }.joined(separator: ",\n"))\n  ]"
    }
    return "```json\n{\n\(lines.joined(separator: ",\n"))\n}\n```"
  }

  private static func spaced(_ json: JSON) -> String {
    switch json {
    case .array(let elements): "[\(elements.map(spaced).joined(separator: ", "))]"
    case .object(let members):
      "{\(members.map { "\(JSON.string($0)): \(spaced($1))" }.joined(separator: ", "))}"
    default: json.description
    }
  }
}

extension JSON {
  fileprivate func text(_ key: String) -> String { self[key]?.string ?? "" }
}

extension [JSON] {
  fileprivate func firstOfEach(_ key: (JSON) -> JSON?) -> [JSON] {
    var seen = Set<JSON?>()
    return filter { seen.insert(key($0)).inserted }
  }
}
