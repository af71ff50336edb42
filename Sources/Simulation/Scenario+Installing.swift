import Broker
import Core
import JSON
import Operators
import Subjects

extension Scenario {
  /// The pipeline that is subscribed to. One that is written in place gets a name nobody can take.
  var subscribedName: Name { pipeline.json.string.flatMap(Name.init) ?? Name(privateNumber: 0) }

  /// Defines the subjects, then the pipelines, and starts those that stand. `settle` lets what was
  /// asked for happen. Returns the subscriber's request.
  func install(
    on port: BrokerPort, with library: Definitions, settle: () -> Void
  ) throws(DefinitionError) -> SubscriptionRequest {
    var definitions = library
    try definitions.add(subjects: subjects, pipelines: pipelines)
    if pipeline.json.string == nil { definitions.pipelines[subscribedName] = pipeline }

    for (name, kind) in (recording?.kinds ?? [:]).sorted(by: { $0.key < $1.key })
    where !definitions.subjects.keys.contains(where: { $0.matches(name) }) {
      var settings = SubjectSettings()
      settings.kind = kind
      port.subjects.editor.define(name, as: settings) { _ in }
    }
    for (pattern, node) in definitions.sortedSubjects {
      let settings = try SubjectSettings(
        node, limits: port.broker.limits, secrets: port.broker.secrets)
      if let name = pattern.name {
        port.subjects.editor.define(name, as: settings) { _ in }
      } else {
        _ = try? port.subjects.editor.setDefaults(settings, for: pattern)
      }
    }
    settle()

    // Of the library, only what is named or runs by itself can matter.
    let standing = definitions.pipelines.filter { $1.json["share"]?["connect"] ?? "auto" != "auto" }
      .keys.filter { !library.dormant.contains($0) }
    let own = pipelines.compactMap { Name($0.key) }
    let connected = Set(connections.map(\.pipeline))
    let named = connected.sorted() + [subscribedName]
    // What the server's own runs have published is in its history already.
    let roots = own + (historyStart == nil ? standing.sorted() : []) + named
    let needed = Set(definitions.inOrder(from: own + named).map(\.name))
    let ordered = definitions.inOrder(from: roots)
    for (name, node) in ordered {
      var refusal: BrokerError?
      port.editor.define(node.json, as: name) {
        if case .failure(let error) = $0 { refusal = error }
      }
      if let error = refusal {
        guard case .invalidDefinition(let fault) = error else {
          throw node.error("There are too many pipelines.")
        }
        // An earlier release may have stored what is refused today.
        guard needed.contains(name) else { continue }
        throw DefinitionError(pointer: node.pointer + fault.pointer, message: fault.message)
      }
    }
    for (name, node) in connections
    where port.broker.pipelines.definition(of: name)?.sharing?.connect != .manual {
      throw node.error(
        #"Only a pipeline with "share": {"connect": "manual"} is connected by hand."#)
    }
    for name in ordered.map(\.name) where !connected.contains(name) {
      try? port.runs.setConnected(true, pipeline: name) {}
    }

    guard let subscribed = port.broker.pipelines.definition(of: subscribedName) else {
      throw pipeline.error(
        "There is no pipeline \(pipeline.json). Define it in \"pipelines\", or write its definition here."
      )
    }
    guard !subscribed.isOperator else {
      throw pipeline.error(#"Add the member "source". Without one, this is an operator."#)
    }
    var request = SubscriptionRequest(.pipeline(subscribedName, try query(for: subscribed)))
    request.demand = demand
    request.claims = claims
    request.maySetBoundParameters = true
    request.isTraced = isTraced
    return request
  }

  /// The pipelines that the script connects or disconnects, with an element for each step.
  private var connections: [(pipeline: Name, node: DefinitionNode)] {
    script.compactMap { step in
      guard case .setConnected(_, let name, let node) = step.action else { return nil }
      return (name ?? subscribedName, node)
    }
  }

  /// The parameters as a subscriber would write them.
  private func query(for pipeline: Pipeline) throws(DefinitionError) -> Parameters {
    guard let parameters else { return [] }
    let values = try parameters.members().map { ($0.key, $0.node.json) }
    do {
      _ = try pipeline.arguments(values: JSON.Object(values), claims: claims, maySetBound: true)
    } catch {
      // Without a claim the stream fails, as a subscriber's would.
      if error.missingClaim == nil { throw parameters.error(error.message) }
    }
    return values.map { name, value in
      let isText = pipeline.definition["params"]?[name]?.string != nil
      return (name, isText ? value.string ?? "" : value.description)
    }
  }
}
