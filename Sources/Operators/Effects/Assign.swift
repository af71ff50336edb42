import Core
import JSON
import Signals
import Streams

struct Assign: EffectStage {
  static let entry = Entry(
    "assign", takes: .valueOrObject([subject, namer, completes]),
    summary:
      "Publishes each value to a subject, then passes it on. Waits while the subject is full.",
    example: Example(
      ["assign": "out"], given: "1 2", emits: "1 2", with: ["expectSubjects": ["out": [1, 2]]]))

  private static let subject = Member(optional: "subject", .subjectName)
  private static let namer = Member(optional: "subjectBy", .expression)
  private static let completes = Member("complete", .boolean, default: false)

  private enum Target {
    case one(Computed<Name>, completes: Bool)
    case named(by: Expression)
  }

  private let target: Target

  init(_ operands: Operands) throws(DefinitionError) {
    let completes = try operands.read(Self.completes)
    switch (try operands.read(Self.subject), try operands.read(Self.namer)) {
    case (let subject?, nil): target = .one(subject, completes: completes)
    case (nil, let namer?) where !completes: target = .named(by: namer)
    case (nil, .some): throw operands.node.error(#"With "complete", name the one "subject"."#)
    default: throw operands.node.error(#"Give exactly one of "subject" and "subjectBy"."#)
    }
  }

  func makeEffect(in scope: Scope, context: Context) throws(StreamError) -> Effect {
    switch target {
    case .one(let name, let completes):
      let subject = try name.value(in: scope)
      return Effect { occurrence, outbox in
        switch occurrence {
        case .value(let item): outbox.publish(item.payload, after: item.hops, to: subject)
        case .completion(let completion) where completes: outbox.complete(subject, with: completion)
        default: break
        }
      }
    case .named(let namer):
      return Effect { occurrence, outbox throws(Rejection) in
        guard case .value(let item) = occurrence else { return }
        guard let subject = try namer.first(for: item.value, in: scope).string.flatMap(Name.init)
        else { throw .skip(namer.error("Expected a subject's name: \(Name.syntax).")) }
        outbox.publish(item.payload, after: item.hops, to: subject)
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
