package import Core
package import JSON

/// A part of a JSON definition together with its location, so that each error can point at it. Each
/// accessor checks the type of the value, and throws an error that is fit to show to a client.
package struct DefinitionNode: Sendable {
  package let json: JSON
  let place: Pointer

  /// The root of a definition.
  package init(_ json: JSON) { self.init(json, at: .root) }

  init(_ json: JSON, at place: Pointer) {
    self.json = json
    self.place = place
  }

  /// Its location, as a JSON pointer (RFC 6901).
  package var pointer: String { place.description }

  package func error(_ message: String) -> DefinitionError {
    DefinitionError(pointer: pointer, message: message)
  }

  /// An error that says what belongs here, and what stands here instead.
  package func expected(_ what: String) -> DefinitionError {
    let found =
      switch json {
      case .string(let text): text.quoted
      case .array: "an array"
      case .object: "an object"
      case .null, .bool, .number: String(json.description.prefix(30))
      }
    return error("Expected \(what), but found \(found).")
  }

  /// A member, if this is an object that has it.
  package subscript(key: String) -> DefinitionNode? {
    json[key].map { DefinitionNode($0, at: .child(place, key)) }
  }

  package func required(_ key: String) throws(DefinitionError) -> DefinitionNode {
    guard let member = self[key] else { throw error("Add the member \"\(key)\".") }
    return member
  }

  package func members() throws(DefinitionError) -> [(key: String, node: DefinitionNode)] {
    guard let object = json.object else { throw expected("an object") }
    return object.map { ($0.key, DefinitionNode($0.value, at: .child(place, $0.key))) }
  }

  /// Throws unless this is an object with no members but these. It suggests a name for a misspelt
  /// one.
  package func checkMembers(among known: [String]) throws(DefinitionError) {
    let list = known.joined(separator: ", ")
    guard json.object != nil else { throw expected("an object with members among \(list)") }
    for (key, node) in try members() where !known.contains(key) {
      let advice = key.suggestion(among: known) ?? "The members are \(list)."
      throw node.error("There is no member \(key.quoted) here. \(advice)")
    }
  }

  package func elements() throws(DefinitionError) -> [DefinitionNode] {
    guard let array = json.array else { throw expected("an array") }
    return array.enumerated().map { DefinitionNode($1, at: .child(place, String($0))) }
  }

  package func string() throws(DefinitionError) -> String {
    guard let string = json.string else { throw expected("a string") }
    return string
  }

  package func bool() throws(DefinitionError) -> Bool {
    guard let bool = json.bool else { throw expected("true or false") }
    return bool
  }

  package func wholeNumber(atLeast minimum: Int) throws(DefinitionError) -> Int {
    guard let number = json.int, number >= minimum else {
      throw expected("a whole number of at least \(minimum)")
    }
    return number
  }

  package func duration(atLeast minimum: Interval = .zero) throws(DefinitionError) -> Interval {
    guard let interval = json.string.flatMap(Interval.init) else {
      throw expected("a duration: a string of \(Interval.syntax)")
    }
    guard interval >= minimum else { throw expected("a duration of at least \(minimum)") }
    return interval
  }

  package func valueType() throws(DefinitionError) -> ValueType {
    do {
      return try ValueType(json)
    } catch {
      throw DefinitionError(pointer: pointer + error.path, message: error.reason)
    }
  }

  /// Reads a string that names one of an enum's cases.
  package func choice<Choice: CaseIterable & RawRepresentable<String>>(
    of _: Choice.Type = Choice.self
  ) throws(DefinitionError) -> Choice {
    if let choice = json.string.flatMap(Choice.init(rawValue:)) { return choice }
    let names = Choice.allCases.map(\.rawValue)
    let refusal = expected("one of \(names.joined(separator: ", "))")
    guard let suggestion = json.string?.suggestion(among: names) else { throw refusal }
    throw error("\(refusal.message) \(suggestion)")
  }
}

extension String {
  /// A sentence that offers the name that this is likely a misspelling of.
  func suggestion(among names: some Sequence<String>) -> String? {
    nearest(in: names).map { "Did you mean \"\($0)\"?" }
  }
}
