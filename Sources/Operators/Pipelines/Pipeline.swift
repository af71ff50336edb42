package import Core
package import JSON
package import Secrets
import Signals
package import Streams

/// A checked and compiled definition, from which runs are started.
///
/// A pipeline is immutable and holds no state of any run, so all threads share one and may start it
/// any number of times. Everything that can be checked without a subscriber was checked by `init`.
/// The pipelines that it names are fixed then too, so it must be compiled again when one changes.
package final class Pipeline: Sendable {
  /// The size of a run, counting the stages of the pipelines that the definition names.
  private struct ExpandedSize {
    /// Bounds the stack, since each stage calls the one before it.
    static let maxHeight = 1024
    /// Bounds the work of subscribing, which cannot yield.
    static let maxSize = 100_000

    var height: Int
    var size: Int
  }

  /// The definition as it was written.
  package let definition: JSON
  /// A hash of what the pipeline does, which is the same in every process. It ignores
  /// `description`, `onChange` and the order of members. It covers the cold pipelines that this one
  /// names, since they run as part of it.
  package let fingerprint: UInt64
  /// Set if it is cold, reads only subjects, and no operator remembers anything.
  package let stateless: StatelessPipeline?
  /// How subscribers share one run, or `nil` if the pipeline is cold and each gets its own.
  package let sharing: Sharing?
  /// The pipelines that it names, and those that they name in turn.
  package let dependencies: Set<Name>
  /// The claims that it needs, including those of the pipelines that it names.
  package let requiredClaims: RequiredClaims
  /// Whether it is an operator of your own: it has no source, and runs only as part of others.
  package let isOperator: Bool
  /// A part that can run, but can never do what it is written for. A new definition is refused for
  /// it, and one that an earlier release has stored is not.
  package let futility: DefinitionError?

  private let chain: Chain
  let publisher: Publisher
  let usesClaims: Bool
  /// False if it uses `now` or `random`.
  let isDeterministic: Bool
  /// Whether any of its stages, or of those of the pipelines that it names, may delay values.
  let mayDelayValues: Bool
  let drafts: [OutlineDraft.Step]
  let stageCount: Int
  let parameters: Parameters
  private let secrets: [SecretMention]
  private let expandedSize: ExpandedSize

  /// Compiles a definition. `library` has the other pipelines that it may name.
  package init(
    _ definition: JSON, limits: Limits, library: Library = Library()
  ) throws(DefinitionError) {
    let root = DefinitionNode(definition)
    guard definition.measured(maxBytes: .max, maxDepth: limits.jsonDepth) != nil else {
      throw root.error("A definition may be nested at most \(limits.jsonDepth) deep.")
    }
    try root.checkMembers(among: ["description", "params", "source", "operators", "share"])
    _ = try root["description"]?.string()
    self.definition = definition
    sharing = try Sharing(root["share"])
    var parameters = try Parameters(root["params"], limits: limits)
    let compiler = Compiler(limits: limits, variables: parameters.variableNames, library: library)
    isOperator = root["source"] == nil && root["operators"] != nil
    if isOperator, sharing != nil {
      throw try root.required("share").error(
        #"Without a "source" this is an operator, which has no run to share. Add one, or leave this out."#
      )
    }
    chain =
      isOperator
      ? try compiler.chain(after: { _ in NeverSource() }, through: root.required("operators"))
      : try compiler.chain(root)
    publisher = chain.publisher

    let summary = compiler.summary
    if sharing != nil, let use = summary.claimsUse {
      throw use.error("A shared pipeline has one run for all, so it cannot use $claims.")
    }
    for link in summary.links {
      try parameters.inherit(from: link.pipeline.parameters, at: link.node)
    }
    if let connect = sharing?.connect, connect != .auto,
      let name = parameters.boundClaims.keys.min()
    {
      let heir = summary.links.first { $0.pipeline.parameters.boundClaims[name] != nil }
      throw (root["params"]?[name] ?? heir?.node ?? root).error(
        "A pipeline shared as \(connect.rawValue) has one run for all, so it cannot have the parameter "
          + "\(name.quoted), which comes from a claim.")
    }
    self.parameters = parameters
    futility = summary.futility
    usesClaims = summary.claimsUse != nil
    requiredClaims = summary.requiredClaims
    isDeterministic = summary.isDeterministic
    secrets = summary.secrets
    drafts = summary.draft.steps
    mayDelayValues =
      drafts.contains { $0.type?.mayDelayValues == true }
      || summary.links.contains { $0.pipeline.mayDelayValues }
    stageCount = summary.draft.stageCount
    dependencies = Set(summary.links.flatMap { [$0.name] + $0.pipeline.dependencies })
    expandedSize = try Self.expandedSize(of: summary)
    fingerprint = Self.fingerprint(of: definition, naming: summary.links.map(\.pipeline))
    stateless =
      sharing == nil ? StatelessPipeline(publisher, isDeterministic: summary.isDeterministic) : nil
  }

  /// The secrets that its own definition names.
  package var secretUses: [SecretUse] { secrets.map(\.use) }

  /// Throws if a secret is not set, or stands where none may.
  ///
  /// This is for a new definition. A stored one has to compile on a node that lacks its secrets, and
  /// one from an earlier release may have `$secret` as data.
  package func requireSecrets(in store: SecretStore) throws(DefinitionError) {
    try DefinitionNode(definition).refuseSecrets(except: secrets)
    for mention in secrets { try mention.require(in: store) }
  }

  /// Reads parameters as a query gives them: as JSON, unless the default is a string.
  package func arguments(
    from query: [(name: String, text: String)], claims: JSON.Object = [:], maySetBound: Bool = false
  ) throws(ParameterError) -> Arguments {
    try arguments(values: parameters.values(in: query), claims: claims, maySetBound: maySetBound)
  }

  /// Reads parameters that are JSON already. Those that are bound to claims come from `claims`, unless
  /// the subscriber may set them, and does.
  package func arguments(
    values: JSON.Object, claims: JSON.Object = [:], maySetBound: Bool = false
  ) throws(ParameterError) -> Arguments {
    try parameters.check(values, maySetBound: maySetBound)
    return try checked(parameters.arguments(values: values) { _, claim in claims[claim] })
  }

  var variableNames: [String] { parameters.variableNames }

  /// The default of each parameter, and no claims.
  package var defaultArguments: Arguments { parameters.defaultArguments }

  /// The parameters by name, with `values` in place of their defaults. If `values` is one `$jq`
  /// expression for the whole object, that expression stands for each parameter.
  func defaults(replacedBy values: JSON?) -> JSON.Object {
    let isComputed = values?["$jq"] != nil
    return JSON.Object(
      parameters.defaults.map { name, fallback in
        (name, isComputed ? values ?? fallback : values?[name] ?? fallback)
      })
  }

  func checked(_ arguments: Arguments) throws(ParameterError) -> Arguments {
    guard let connect = sharing?.connect, connect != .auto, arguments != defaultArguments else {
      return arguments
    }
    throw ParameterError(
      message: "A pipeline shared as \(connect.rawValue) takes only its default parameters.")
  }

  private static func expandedSize(of summary: Compiler.Summary) throws(DefinitionError)
    -> ExpandedSize
  {
    let own = summary.operators + 1
    var expandedSize = ExpandedSize(height: own, size: summary.operators + summary.sources)
    for (name, pipeline, node) in summary.links {
      expandedSize.height = max(expandedSize.height, own + pipeline.expandedSize.height)
      expandedSize.size += pipeline.expandedSize.size
      guard expandedSize.height <= ExpandedSize.maxHeight, expandedSize.size <= ExpandedSize.maxSize
      else {
        throw node.error("With \"\(name)\" and all that it names, this pipeline is too large.")
      }
    }
    return expandedSize
  }

  private static func sorted(_ json: JSON) -> JSON {
    switch json {
    case .array(let elements): .array(elements.map(sorted))
    case .object(let object):
      .object(JSON.Object(object.map { ($0.key, sorted($0.value)) }.sorted { $0.0 < $1.0 }))
    default: json
    }
  }

  private static func fingerprint(of definition: JSON, naming others: [Pipeline]) -> UInt64 {
    var share = definition["share"] ?? false
    if var members = share.object {
      members["onChange"] = nil
      share = .object(members)
    }
    let significant: JSON = [
      sorted(definition["params"] ?? [:]), sorted(definition["source"] ?? .null),
      sorted(definition["operators"] ?? []),
      sorted(share),
    ]
    var checksum = Checksum(of: significant.encoded[...])
    for other in others {
      checksum.add(other.sharing == nil ? other.fingerprint : 0)
      // Which run of a shared pipeline this one reads depends on these.
      for (name, claim) in other.parameters.boundClaims.sorted(by: { $0.key < $1.key }) {
        checksum.add(JSON.array([.string(name), .string(claim)]).encoded[...])
      }
    }
    return checksum.value
  }
}

extension Pipeline {
  /// Receives what the stage at one of `stagePointers` emits, and its gaps, resets and warnings.
  package typealias Trace = (_ pointer: String, _ event: RunEvent) -> Void

  /// `/source`, and then `/operators/N` for each top-level operator.
  package var stagePointers: [String] { chain.pointers }

  /// Starts a run on the environment's loop. On return it has subscribed to its sources but taken
  /// no value, so poll it next.
  package func start(
    _ arguments: Arguments, in environment: any Environment, budget: Int = Run.standardBudget,
    trace: Trace? = nil, demand: DemandLog = DemandLog(), wake: @escaping () -> Void
  ) -> Run {
    let scope = Scope(arguments, in: environment, trace: trace, demand: demand)
    return Run(of: plan(in: scope), in: environment, budget: budget, wake: wake)
  }

  /// Goes on from a snapshot, which may be of an earlier definition.
  ///
  /// Its timers have as long to go as they had then, and its readers resume from their bookmarks.
  package func start(
    _ arguments: Arguments, in environment: any Environment, restoring snapshot: Snapshot,
    budget: Int = Run.standardBudget, trace: Trace? = nil, wake: @escaping () -> Void
  ) throws(SnapshotError) -> Run {
    let scope = Scope(arguments, in: environment, trace: trace)
    return try Run(
      of: plan(in: scope), restoring: snapshot, by: pairing(for: snapshot),
      identity: String(fingerprint).utf8 + arguments.text, in: environment, budget: budget,
      wake: wake)
  }

  private func plan(in scope: Scope) -> Run.Plan {
    let publisher = scope.trace == nil ? publisher : chain.tracedPublisher
    return Run.Plan(
      location: publisher.location, meter: scope.meter, outline: { self.outline.stored },
      start: { context throws(StreamError) in try publisher.subscribe(in: scope, context: context) }
    )
  }
}

extension Pipeline {
  /// The outline with the default parameters, since only a run with those is ever saved.
  private var outline: Outline {
    var outline = Outline()
    outline.add(drafts, with: defaults(replacedBy: nil))
    return outline
  }

  /// Patterns that cover every subject which its sources could read. A computed name counts as
  /// `**`.
  package var subjectsRead: [NamePattern] {
    let sources = outline.steps.filter { $0.name == SubjectSource.entry.name }
    return Set(sources.map { $0.log.string ?? "**" }).compactMap(NamePattern.init)
  }

  /// Like `subjectsRead`, but without the computed names that are known once it has subscribed.
  package var subjectsReadLater: [NamePattern] {
    let outline = outline
    let topLevel = Set(outline.topLevelSources.map(\.stageID))
    return outline.steps.filter { $0.name == SubjectSource.entry.name }.compactMap { source in
      source.pattern ?? (topLevel.contains(source.stageID) ? nil : NamePattern("**"))
    }
  }

  /// The logs that a pipeline reads for the whole of its run, leaving out those of inner
  /// publishers.
  package struct TopLevelLogs {
    package var subjects: Set<NamePattern> = []
    /// Whether a source's name is computed, and so is missing from `subjects`.
    package var hasComputedName = false
    package var pipelines: Set<Name> = []

    package init() {}
  }

  package var topLevelLogs: TopLevelLogs {
    var logs = TopLevelLogs()
    for source in outline.topLevelSources where !source.log.isNull {
      if let pattern = source.pattern {
        logs.subjects.insert(pattern)
      } else if let name = source.log.string.flatMap(Name.init) {
        logs.pipelines.insert(name)
      } else {
        logs.hasComputedName = true
      }
    }
    return logs
  }

  /// The first operator whose state in the snapshot would be lost if the run continued under this
  /// definition. Only an `always` run keeps state, so under any other all state conflicts.
  package func conflict(with snapshot: Snapshot) -> StateConflict? {
    guard let saved = snapshot.outline.flatMap(Outline.init(stored:)) else { return nil }
    var successor = Outline()
    if sharing?.connect == .always { successor = outline }
    return EditPlan(from: saved, to: successor).conflict(with: snapshot)
  }

  /// Whether its top-level sources equal the other's. If so, an edit does not restart a finished
  /// run.
  package func hasSameSources(as other: Pipeline) -> Bool {
    outline.topLevelSources.elementsEqual(other.outline.topLevelSources) {
      $0.name == $1.name && $0.arguments == $1.arguments
    }
  }

  /// How the stages in a snapshot pair with this definition's.
  private func pairing(for snapshot: Snapshot) throws(SnapshotError) -> StagePairing {
    // Version 1 has no outline, and any other version is refused as it is opened.
    guard snapshot.version == Snapshot.version else { return .unchanged }
    guard let saved = snapshot.outline.flatMap(Outline.init(stored:)) else { throw .damaged }
    let plan = EditPlan(from: saved, to: outline)
    if let conflict = plan.conflict(with: snapshot) { throw .cannotSubscribe(conflict.error) }
    return plan.pairing
  }
}
