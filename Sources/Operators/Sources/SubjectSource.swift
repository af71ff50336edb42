import Core
import JSON
import Signals
import Streams

struct SubjectSource: Source {
  static let entry = Entry(
    "subject", takes: .valueOrObject([name, buffer, overflow, from, envelope]),
    summary: "Emits what is published to a subject, or to all that match a pattern.",
    example: Example(["subject": "temps"], given: "temps: 20 @500 21", emits: "20 @500 21"))

  private static let name = Member("name", .subject)
  private static let buffer = Member(optional: "buffer", .wholeNumber(atLeast: 0))
  private static let overflow = Member(optional: "overflow", Kind<ReadOptions.Overflow>.choice)
  private static let from = Member(optional: "from", .start)
  private static let envelope = Member("envelope", .boolean, default: false)

  private let pattern: Computed<NamePattern>
  private let buffer: Computed<Int>?
  private let overflow: ReadOptions.Overflow?
  private let from: ReadOptions.Start?
  private let envelope: Bool
  private let pointer: String

  init(_ operands: Operands) throws(DefinitionError) {
    pattern = try operands.read(Self.name)
    buffer = try operands.read(Self.buffer)
    overflow = try operands.read(Self.overflow)
    from = try operands.read(Self.from)
    envelope = try operands.read(Self.envelope)
    pointer = operands.node.pointer
  }

  func query(in scope: Scope) throws(StreamError) -> SubjectQuery {
    SubjectQuery(
      pattern: try pattern.value(in: scope),
      options: ReadOptions(buffer: try buffer?.value(in: scope), overflow: overflow, from: from))
  }

  func item(for publication: Publication) -> Item {
    let item = Item(publication)
    return envelope ? item.replacing(Payload(minified: Self.enveloped(publication))) : item
  }

  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
    let subjects = try query(in: scope)
    var query = LogQuery(.subjects(subjects.pattern), options: subjects.options)
    if scope.isTopLevel { query.site = pointer }
    return try LogReading(query, in: scope, context: context, item: item)
  }

  private static func enveloped(_ publication: Publication) -> [UInt8] {
    var text: [UInt8] = []
    text.append(ascii: #"{"subject":""#)
    text += publication.subject.description.utf8
    text.append(ascii: #"","time":"#)
    JSON(publication.time.seconds).write(to: &text)
    text.append(ascii: #","value":"#)
    text += publication.bytes
    text.append(ascii: "}")
    return text
  }
}

extension Kind<Computed<NamePattern>> {
  /// A computed name is never a pattern, so that a parameter cannot widen what is read.
  fileprivate static let subject = Self(.string) { node, compiler throws(DefinitionError) in
    let isComputed = node.only("$jq") != nil
    return try Computed(node, compiler: compiler) { node throws(DefinitionError) in
      guard let pattern = node.json.string.flatMap(NamePattern.init),
        !isComputed || pattern.name != nil
      else {
        throw node.expected("a subject's name: \(isComputed ? Name.syntax : NamePattern.syntax)")
      }
      return pattern
    }
  }
}

extension Kind<ReadOptions.Start> {
  fileprivate static let start = Self(.string) { node, _ throws(DefinitionError) in
    guard let start = node.json.string.flatMap(ReadOptions.Start.init) else {
      throw node.expected("a string: \(ReadOptions.Start.syntax)")
    }
    return start
  }
}
