import Core
import JSON

/// Checks a definition, and builds the publishers that it describes.
///
/// Each nested part gets its own copy, with the variables that are in scope there. All copies share
/// one `summary`.
struct Compiler {
  /// What has been learned about the definition as a whole.
  final class Summary {
    var operators = 0
    var sources = 0
    var isDeterministic = true
    /// The first place that needs `$claims`.
    var claimsUse: DefinitionNode?
    var requiredClaims = RequiredClaims()
    /// The first part that can run, but can never do what it is written for.
    var futility: DefinitionError?
    var secrets: [SecretMention] = []
    let draft = OutlineDraft()
    /// The pipelines that it names, with an element for each mention.
    var links: [(name: Name, pipeline: Pipeline, node: DefinitionNode)] = []
  }

  let limits: Limits
  let summary = Summary()
  /// In the order of `Scope.variables`.
  private(set) var variables: [String]
  /// Whether this is a `try` twin, whose expressions fail the stream rather than skip a value.
  var isTrying = false
  private var depth = 0
  /// The operators of your own whose stages are being compiled, outermost first.
  private var uses: [OperatorUse] = []
  private let library: Library

  init(limits: Limits, variables: [String], library: Library) {
    self.limits = limits
    self.library = library
    self.variables = variables
  }

  /// Adds a variable after the others, hiding any of the same name.
  func binding(_ name: String) -> Self {
    var inner = self
    inner.variables.append(name)
    return inner
  }

  /// The compiler for a publisher, or a list of operators, within another.
  func nested(at node: DefinitionNode) throws(DefinitionError) -> Self {
    guard depth < limits.publisherDepth else {
      throw node.error("Publishers may be nested at most \(limits.publisherDepth) deep.")
    }
    var inner = self
    inner.depth += 1
    return inner
  }

  /// Reads a publisher within another: a source, or an object with a source and operators.
  func publisher(_ node: DefinitionNode) throws(DefinitionError) -> Publisher {
    let inner = try nested(at: node)
    guard node["source"] != nil || node["operators"] != nil else {
      return try inner.chain(from: node, through: nil).publisher
    }
    try node.checkMembers(among: ["source", "operators"])
    return try inner.chain(node).publisher
  }

  /// Reads the members `source` and `operators`.
  func chain(_ node: DefinitionNode) throws(DefinitionError) -> Chain {
    try chain(from: node.required("source"), through: node["operators"])
  }

  /// Reads a list of operators whose source is implicit, as those of a `groupBy` are.
  func chain(after source: ([any Stage]) -> any Subscribable, through node: DefinitionNode)
    throws(DefinitionError) -> Chain
  {
    summary.draft.beginChain()
    let stageID = summary.draft.addImplicitSource(at: node, within: uses)
    let stages = try stages(in: node)
    return Chain(source: (source(stages.map(\.stage)), stageID), stages: stages)
  }

  /// Finds a pipeline that the definition names.
  func link(to name: Name, at node: DefinitionNode) throws(DefinitionError) -> PipelineLink {
    let pipeline = try dependency(named: name, at: node)
    guard !pipeline.isOperator else {
      throw node.error("\"\(name)\" has no source, so it is an operator. Put it in \"operators\".")
    }
    return summary.draft.link(to: pipeline, named: name)
  }

  /// Finds an operator of your own that the definition names.
  func `operator`(named name: Name, at node: DefinitionNode) throws(DefinitionError) -> Pipeline {
    let pipeline = try dependency(named: name, at: node)
    guard pipeline.isOperator else {
      throw node.error("\"\(name)\" has a source, so it is no operator. Use it as a \"source\".")
    }
    return pipeline
  }

  private func dependency(named name: Name, at node: DefinitionNode) throws(DefinitionError)
    -> Pipeline
  {
    let pipeline = try library.pipeline(named: name, at: node)
    summary.links.append((name, pipeline, node))
    if pipeline.usesClaims { summary.claimsUse = summary.claimsUse ?? node }
    summary.requiredClaims.add(pipeline.requiredClaims)
    if pipeline.sharing == nil, !pipeline.isDeterministic { summary.isDeterministic = false }
    return pipeline
  }

  private func chain(from source: DefinitionNode, through operators: DefinitionNode?)
    throws(DefinitionError) -> Chain
  {
    summary.draft.beginChain()
    return Chain(
      source: try self.source(source), stages: try operators.map(stages(in:)) ?? [])
  }

  private func source(_ node: DefinitionNode) throws(DefinitionError) -> (any Subscribable, Int) {
    summary.sources += 1
    let call = try Call(node, of: .source)
    guard let type = Catalogue.sources.first(where: { $0.entry.matches(call.name) }) else {
      throw node.error(Catalogue.refusal(of: call.name, as: .source))
    }
    let operands = try Operands(call, for: type.entry, compiler: self)
    let stageID = summary.draft.beginStep(of: type, with: operands, at: node, within: uses)
    defer { summary.draft.endStep() }
    return (try type.init(operands), stageID)
  }

  private func stages(in list: DefinitionNode) throws(DefinitionError) -> [Chain.Link] {
    var links: [Chain.Link] = []
    for (index, node) in try list.elements().enumerated() {
      for var link in try stages(forCall: node) {
        link.call = node
        link.index = index
        links.append(link)
      }
    }
    return links
  }

  /// Compiles an operator of your own again, as if its stages stood in place of the call. The limit
  /// on operators counts them all, which bounds the expansion.
  private func stages(of use: OperatorUse, at node: DefinitionNode) throws(DefinitionError)
    -> [Chain.Link]
  {
    var inner = self
    inner.variables = use.definition.variableNames
    inner.uses.append(use)
    // These are about the operator's own definition, and were checked when that was stored.
    let futility = summary.futility
    let secrets = summary.secrets
    defer {
      summary.futility = futility
      summary.secrets = secrets
    }
    do {
      var links = try inner.stages(
        in: DefinitionNode(use.definition.definition).required("operators"))
      for index in links.indices { links[index].uses.insert(use, at: 0) }
      return links
    } catch {
      throw node.error(
        uses.isEmpty ? "With \"\(use.name)\" in its place: \(error.message)" : error.message)
    }
  }

  private func stages(forCall node: DefinitionNode) throws(DefinitionError) -> [Chain.Link] {
    summary.operators += 1
    guard summary.operators <= limits.operators else {
      throw node.error("A definition may have at most \(limits.operators) operators.")
    }
    let call = try Call(node, of: .operator)
    if NamedOperator.entry.matches(call.name) {
      let named = try NamedOperator(Operands(call, for: NamedOperator.entry, compiler: self))
      return try stages(of: named.use, at: node)
    }
    guard let type = Catalogue.operators.first(where: { $0.entry.matches(call.name) }) else {
      throw node.error(Catalogue.refusal(of: call.name, as: .operator))
    }
    let operands = try Operands(call, for: type.entry, compiler: self)
    let stageID = summary.draft.beginStep(of: type, with: operands, at: node, within: uses)
    defer { summary.draft.endStep() }
    return [Chain.Link(stage: try type.init(operands), stageID: stageID, call: node)]
  }
}
