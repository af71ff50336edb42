import Core
import JQ
import JSON

/// Numbers the sources and operators of a definition as it is compiled, and records how they nest.
/// Filling in the parameters later turns the draft into an `Outline`.
final class OutlineDraft {
  /// A source or an operator as it was written.
  struct Step: Sendable {
    let stageID: Int
    let position: Outline.Position
    /// `nil` for the implicit source of a `groupBy`'s operators.
    let type: (any Catalogued.Type)?
    let members: [String: DefinitionNode]
    let place: Pointer
    /// The operators of your own that it stands in, outermost first.
    let uses: [OperatorUse]
    var link: PipelineLink?
  }

  private(set) var steps: [Step] = []
  private(set) var stageCount = 0
  /// The steps that are being compiled, innermost last, with the chains that each has had so far.
  private var open: [(index: Int, chainCount: Int)] = []

  func beginChain() { if !open.isEmpty { open[open.count - 1].chainCount += 1 } }

  /// Adds a step and returns its stage id. The chains that begin before `endStep` are its inputs.
  func beginStep(
    of type: any Catalogued.Type, with operands: Operands, at node: DefinitionNode,
    within uses: [OperatorUse]
  ) -> Int {
    let stageID = add(type, members: operands.given, at: node, within: uses)
    open.append((steps.count - 1, 0))
    return stageID
  }

  func endStep() { open.removeLast() }

  func addImplicitSource(at node: DefinitionNode, within uses: [OperatorUse]) -> Int {
    add(nil, members: [:], at: node, within: uses)
  }

  /// Notes that the step which is being compiled names a pipeline.
  func link(to pipeline: Pipeline, named name: Name) -> PipelineLink {
    let link = PipelineLink(name: name, pipeline: pipeline, firstStageID: stageCount)
    if pipeline.sharing == nil { stageCount = stageCount.saturatingAdding(pipeline.stageCount) }
    if let index = open.last?.index { steps[index].link = link }
    return link
  }

  private func add(
    _ type: (any Catalogued.Type)?, members: [String: DefinitionNode], at node: DefinitionNode,
    within uses: [OperatorUse]
  ) -> Int {
    let position = open.last.map {
      Outline.Position(parent: steps[$0.index].stageID, chain: $0.chainCount - 1)
    }
    steps.append(
      Step(
        stageID: stageCount, position: position ?? .main, type: type, members: members,
        place: node.place, uses: uses))
    stageCount += 1
    return stageCount - 1
  }
}

extension Outline {
  /// Adds a pipeline's steps with these values of its parameters, and those of the cold pipelines
  /// that it names.
  mutating func add(
    _ drafts: [OutlineDraft.Step], with parameters: JSON.Object, at position: Position = .main,
    in link: (name: Name, firstStageID: Int)? = nil
  ) {
    let firstStageID = link?.firstStageID ?? 0
    for draft in drafts {
      let members = draft.canonicalMembers(with: draft.parameters(under: parameters))
      let defining = draft.type?.definingMembers ?? []
      let isShared = draft.link?.pipeline.sharing != nil
      let step = Step(
        stageID: firstStageID + draft.stageID,
        position: draft.position.parent.map {
          Position(parent: firstStageID + $0, chain: draft.position.chain)
        } ?? position,
        name: isShared ? "shared pipeline" : draft.type?.entry.name ?? "group",
        statefulness: draft.type?.statefulness ?? .none,
        definingArguments: .array(defining.map { draft.meaning(of: members[$0], as: $0) }),
        log: isShared || draft.type == SubjectSource.self ? members["name"] ?? .null : .null,
        arguments: Checksum(of: JSON.object(members).encoded[...]).value,
        pointer: draft.place.description, pipeline: draft.uses.last?.name ?? link?.name)
      append(step)
      guard let named = draft.link, !isShared else { continue }
      add(
        named.pipeline.drafts, with: named.pipeline.defaults(replacedBy: members["params"]),
        at: Position(parent: step.stageID, chain: 0),
        in: (named.name, firstStageID + named.firstStageID))
    }
  }
}

extension OutlineDraft.Step {
  /// The parameters that it sees, given those of the pipeline that it is part of.
  fileprivate func parameters(under outermost: JSON.Object) -> JSON.Object {
    uses.reduce(outermost) { outer, use in
      use.definition.defaults(
        replacedBy: use.writtenParameters.map { Self.template($0, with: outer) })
    }
  }

  /// A canonical member, in a form that is also equal for `60s` and `1m`.
  fileprivate func meaning(of json: JSON?, as name: String) -> JSON {
    guard
      case .duration = type?.entry.signature.members.first(where: { $0.name == name })?.notation,
      let interval = json?.string.flatMap(Interval.init)
    else { return json ?? .null }
    return .string(interval.description)
  }

  /// Its members other than publishers, in a form that is equal if they mean the same.
  fileprivate func canonicalMembers(with parameters: JSON.Object) -> JSON.Object {
    var canonical = JSON.Object()
    for member in type?.entry.signature.members ?? [] {
      guard let json = members[member.name]?.json ?? member.default else { continue }
      switch member.notation {
      case .publisher, .stages, .array(of: .publisher): break
      case .expression: canonical[member.name] = Self.program(json, with: parameters)
      default: canonical[member.name] = Self.template(json, with: parameters)
      }
    }
    return canonical
  }

  /// The canonical form of a jq program. One that is only a constant becomes that constant.
  private static func program(_ source: JSON, with parameters: JSON.Object) -> JSON {
    let text = Program.canonicalText(of: source.string ?? "", constants: parameters)
    let constant = try? JSON(parsing: ArraySlice(text.utf8), maxDepth: Limits.deepestJSON)
    return constant ?? ["$jq": .string(text)]
  }

  private static func template(_ json: JSON, with parameters: JSON.Object) -> JSON {
    switch json {
    case .array(let elements):
      return .array(elements.map { template($0, with: parameters) })
    case .object(let object):
      if object.count == 1, let literal = object["$literal"] { return literal }
      if object.count == 1, let source = object["$jq"] { return program(source, with: parameters) }
      let members = object.map { ($0.key, template($0.value, with: parameters)) }
      return .object(JSON.Object(members.sorted { $0.0 < $1.0 }))
    case .null, .bool, .number, .string:
      return json
    }
  }
}
