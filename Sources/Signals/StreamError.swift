package import JSON

/// The error of a failure or a warning. It is a JSON object with a string `code`, so that pipelines
/// can inspect it and make their own.
package struct StreamError: Error, Hashable, Sendable {
  package let code: String
  /// The whole object, including `code`.
  package let json: JSON

  package init(code: String, message: String) {
    self.code = code
    json = ["code": .string(code), "message": .string(message)]
  }

  /// Makes an error about a subject. The name is a member of its own rather than part of the
  /// message, so that it can be hidden from subscribers who may not see it.
  package init(code: String, message: String, subject: some CustomStringConvertible) {
    self.code = code
    json = [
      "code": .string(code), "message": .string(message), "subject": .string(subject.description),
    ]
  }

  /// The same error, with a JSON pointer to the part of a value that caused it.
  package func at(path: String) -> Self {
    var members = json.object ?? [:]
    members["path"] = .string(path)
    return Self(normalizing: .object(members))
  }

  /// Keeps an object that has a string `code`, and wraps anything else under the code `failure`.
  package init(normalizing value: JSON) {
    if let code = value["code"]?.string {
      self.code = code
      json = value
    } else {
      code = "failure"
      json = ["code": "failure", value.string == nil ? "detail" : "message": value]
    }
  }
}
