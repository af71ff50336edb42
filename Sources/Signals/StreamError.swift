package import JSON

/// An error in a stream: a JSON object with a string `code`.
package struct StreamError: Error, Hashable, Sendable {
  package let code: String
  package let json: JSON

  package init(code: String, message: String) {
    self.code = code
    json = ["code": .string(code), "message": .string(message)]
  }

  /// The name is kept out of the message, since not every subscriber may see it.
  package init(code: String, message: String, subject: some CustomStringConvertible) {
    self.code = code
    json = [
      "code": .string(code), "message": .string(message), "subject": .string(subject.description),
    ]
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
