import Core

/// The shape that a value must have, as `decode` and the `type` of a subject write it.
///
/// Reading and checking recurse no deeper than the type's own JSON, whose depth is limited.
package struct ValueType: Sendable {
  /// A place in a value that does not fit a type, or in a type that is not well written.
  package struct Fault: Error, Hashable, Sendable {
    /// A JSON pointer (RFC 6901), which is empty for the whole.
    package private(set) var path = ""
    /// What was expected, and what kind of value is there. It never quotes the value.
    package let reason: String

    /// A sentence that says where and why.
    package var message: String { path.isEmpty ? reason : "At \(path.quoted): \(reason)" }

    fileprivate func within(_ key: String) -> Self {
      var outer = self
      outer.path = "/" + key.asPointerToken + path
      return outer
    }
  }

  private enum Scalar: String, CaseIterable {
    case string, number, integer, boolean, any
  }

  private indirect enum Shape {
    case scalar(Scalar)
    case array(of: ValueType)
    case object([(name: String, type: ValueType)])
  }

  private let shape: Shape
  /// Whether it allows null, and so absence.
  private var isOptional = false

  package init(_ written: JSON) throws(Fault) {
    switch written {
    case .string(let text):
      let (name, isOptional) = Self.splitQuestionMark(text)
      guard let scalar = Scalar(rawValue: name) else { throw Self.badType }
      shape = .scalar(scalar)
      self.isOptional = isOptional
    case .array(let elements) where elements.count == 1:
      do { shape = .array(of: try Self(elements[0])) } catch { throw error.within("0") }
    case .object(let object):
      shape = .object(
        try object.map { member throws(Fault) in
          let (name, isOptional) = Self.splitQuestionMark(member.key)
          do throws(Fault) {
            var type = try Self(member.value)
            if isOptional { type.isOptional = true }
            return (name, type)
          } catch {
            throw error.within(member.key)
          }
        })
    default: throw Self.badType
    }
  }

  /// Throws for the first place that does not fit, in the order of the type.
  package func check(_ value: JSON) throws(Fault) {
    switch (shape, value) {
    case (_, .null): if !isOptional { throw mismatch(with: value) }
    case (.scalar(.any), _), (.scalar(.string), .string), (.scalar(.number), .number),
      (.scalar(.boolean), .bool):
      break
    case (.scalar(.integer), .number(let number)) where number.double.rounded() == number.double:
      break
    case (.array(let type), .array(let elements)):
      for (index, element) in elements.enumerated() {
        do { try type.check(element) } catch { throw error.within(String(index)) }
      }
    case (.object(let members), .object(let object)):
      for (name, type) in members {
        do { try type.check(object[name] ?? .null) } catch { throw error.within(name) }
      }
    default: throw mismatch(with: value)
    }
  }

  private func mismatch(with value: JSON) -> Fault {
    let expected =
      switch shape {
      case .scalar(let scalar): scalar.rawValue
      case .array: "array"
      case .object: "object"
      }
    let found = value.isNull ? "null or nothing" : "a value of type \(value.typeName)"
    return Fault(reason: "Expected the type \(expected), but found \(found).")
  }

  private static func splitQuestionMark(_ text: String) -> (name: String, isOptional: Bool) {
    text.utf8.last == UInt8(ascii: "?") ? (String(utf8: text.utf8.dropLast()), true) : (text, false)
  }

  private static var badType: Fault {
    let names = Scalar.allCases.map { "\"\($0)\"" }.joined(separator: ", ")
    return Fault(
      reason: "Expected a type: one of \(names), with a final ? to allow null; "
        + "an array of one type; or an object of types.")
  }
}
