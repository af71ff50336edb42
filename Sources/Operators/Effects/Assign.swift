import Core
import JSON
import Signals
import Streams

struct Assign: EffectStage {
  static let entry = Entry(
    "assign", takes: .valueOrObject([subject, subjectExpression, completes]),
    summary:
      "Publishes each value to a subject, then passes it on. Waits while the subject is full.",
    example: Example(
      ["assign": "out"], given: "1 2", emits: "1 2", with: ["expectSubjects": ["out": [1, 2]]]))

  private static let subject = Member(optional: "subject", .subjectName)
  private static let subjectExpression = Member(optional: "subjectBy", .expression)
  private static let completes = Member("complete", .boolean, default: false)

  private enum Target {
    case one(Computed<Name>, completes: Bool)
    case named(by: Expression)
  }

  private let target: Target

  init(_ operands: Operands) throws(DefinitionError) {
    let completes = try operands.read(Self.completes)
    switch (try operands.read(Self.subject), try operands.read(Self.subjectExpression)) {
    case (let subject?, nil): target = .one(subject, completes: completes)
    case (nil, let subjectExpression?) where !completes: target = .named(by: subjectExpression)
    case (nil, .some): throw operands.node.error(#"With "complete", name the one "subject"."#)
    default: throw operands.node.error(#"Give exactly one of "subject" and "subjectBy"."#)
    }
  }

  func makeEffect(in scope: Scope, context: Context) throws(StreamError) -> Effect {
    scope.hasAssign = true
    switch target {
    case .one(let name, let completes):
      let subject = try name.value(in: scope)
      return Effect { event, publishes in
        switch event {
        case .value(let item): publishes.publish(item.payload, after: item.hops, to: subject)
        case .completion(let completion) where completes:
          publishes.complete(subject, with: completion)
        default: break
        }
      }
    case .named(let subjectExpression):
      return Effect { event, publishes throws(Rejection) in
        guard case .value(let item) = event else { return }
        guard
          let subject = try subjectExpression.first(for: item.value, in: scope).string.flatMap(
            Name.init)
        else { throw .skip(subjectExpression.error("Expected a subject's name: \(Name.syntax).")) }
        publishes.publish(item.payload, after: item.hops, to: subject)
      }
    }
  }
}

extension Kind<Computed<Name>> {
  /// One subject, never a pattern.
  static let subjectName = computable(.string) { node throws(DefinitionError) in
    guard let name = node.json.string.flatMap(Name.init) else {
      throw node.expected("a subject's name: \(Name.syntax)")
    }
    return name
  }
}
