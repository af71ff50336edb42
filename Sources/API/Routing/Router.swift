import Access
import Assets
import Broker
import Core
import HTTP
import JSON
import Operators

/// The table of everything that the API serves. It creates one loop's controllers, and its routes
/// keep them alive.
///
/// A new route goes in this table and in `Public/openapi.json`. A test compares the two.
struct Router {
  /// The routes are tried in order, so the busiest come first.
  let routes: [Route]

  init(
    port: BrokerPort, limits: Limits, access: AccessController, keys: KeyRing?,
    background: API.BackgroundLoops,
    memory: RequestMemory, diagnostics: API.Diagnostics
  ) {
    let bodies = BodyReceiver(memory: memory, on: port)
    let replies = ReplySender(memory: ReplyMemory(sharing: memory, limits: limits, on: port.loop))
    let submitter = ChangeSubmitter(port: port)
    let publishing = PublishController(
      port: port, memory: memory, bodies: bodies, replies: replies, submitter: submitter,
      bodyLoop: background.bodies)
    let webhooks = WebhookController(
      port: port, bodies: bodies, publishing: publishing, bodyLoop: background.bodies,
      refusals: diagnostics.refusedSignatures)
    let subjects = SubjectController(
      port: port, bodies: bodies, replies: replies, submitter: submitter)
    let streams = EventStreamController(port: port, bodies: bodies, memory: replies.memory)
    let history = HistoryController(port: port, replies: replies)
    let subscriptions = SubscriptionController(port: port, replies: replies)
    let presence = PresenceController(port: port, replies: replies)
    let revocations = RevocationController(port: port, replies: replies)
    let pipelines = PipelineController(port: port, bodies: bodies, replies: replies)
    let groups = GroupController(port: port, bodies: bodies, replies: replies)
    let work = WorkController(port: port, bodies: bodies, replies: replies)
    let definitions = DefinitionController(port: port, bodies: bodies, replies: replies)
    let simulations = SimulationController(
      port: port, bodies: bodies, replies: replies, simulationLoop: background.simulations)
    let attention = AttentionController(port: port, replies: replies)
    let monitoring = MonitoringController(
      port: port, memory: memory, keys: keys, diagnostics: diagnostics)

    // A route is for the admin unless it says otherwise.
    let api: [Route] = [
      Route("/subjects/*")
        .post(publishing.publish, for: .right(.publish))
        .whenVerifying(webhooks.receive)
        .get(subjects.describe)
        .put(subjects.define)
        .delete(subjects.delete),
      Route("/groups/*/take", for: .right(.work)).post(work.take),
      Route("/groups/*/ack", for: .right(.work)).post(work.ack),
      Route("/subjects/*/events", for: .right(.subscribe)).get(streams.subscribeToSubject),
      Route("/subjects/*/stream", for: .right(.publish))
        .post(publishing.upload)
        .put(publishing.upload)
        .whenVerifying(webhooks.refuseUpload),
      Route("/subjects/*/finish", for: .right(.complete)).post(publishing.finish),
      Route("/subjects/*/fail", for: .right(.complete)).post(publishing.fail),
      Route("/subjects/*/value", for: .right(.subscribe)).get(history.newestValueOfSubject),
      Route("/subjects/*/values", for: .right(.subscribe)).get(history.valuesOfSubject),
      Route("/subjects/*/presence", for: .right(.subscribe)).get(presence.list),
      Route("/subjects/*/presence/events", for: .right(.subscribe)).get(
        streams.subscribeToPresence),
      Route("/subjects").get(subjects.list),

      Route("/subscriptions/*/demand", for: .anyone).post(subscriptions.addDemand),
      Route("/subscriptions/*", for: .anyone)
        .get(subscriptions.describe)
        .delete(subscriptions.cancel),
      Route("/subscriptions").get(subscriptions.list),
      Route("/events", for: .checkedByHandler).get(streams.subscribeToMany),

      Route("/pipelines/*")
        .get(pipelines.describe)
        .put(pipelines.define)
        .delete(pipelines.delete),
      Route("/pipelines/*/events", for: .right(.pipelines)).get(streams.subscribeToPipeline),
      Route("/pipelines/*/value", for: .right(.pipelines)).get(history.newestValueOfPipeline),
      Route("/pipelines/*/values", for: .right(.pipelines)).get(history.valuesOfPipeline),
      Route("/pipelines/*/connect").post(pipelines.connect),
      Route("/pipelines/*/disconnect").post(pipelines.disconnect),
      Route("/pipelines/*/restart").post(pipelines.restart),
      Route("/pipelines/*/failures").get(history.failuresOfPipeline),
      Route("/pipelines").get(pipelines.list),

      Route("/groups/*").get(groups.describe).put(groups.define).delete(groups.delete),
      Route("/groups/*/events", for: .right(.work)).get(streams.subscribeToGroup),
      Route("/groups/*/nack", for: .right(.work)).post(work.nack),
      Route("/groups/*/extend", for: .right(.work)).post(work.extend),
      Route("/groups/*/dead").get(work.listDead),
      Route("/groups/*/dead/retry").post(work.retryDead),
      Route("/groups/*/dead/drop").post(work.dropDead),
      Route("/groups/*/seek").post(groups.seek),
      Route("/groups").get(groups.list),

      Route("/revocations/*").put(revocations.revoke).delete(revocations.lift),
      Route("/revocations").get(revocations.list),

      Route("/run").post(streams.run),
      Route("/check").post(definitions.check),
      Route("/simulate").post(simulations.simulate),
      Route("/operators", for: .anyone).get { replies.send(to: $0) { Catalogue.description } },
      Route("/schema.json", for: .anyone).get { replies.send(to: $0) { Catalogue.schema } },
      Route("/definitions").get(definitions.export).post(definitions.apply),

      Route("/healthz", for: .health).get(monitoring.liveness),
      Route("/readyz", for: .health).get(monitoring.readiness),
      Route("/metrics", for: .monitoring).get(monitoring.metrics),
      Route("/attention", for: .monitoring).get(attention.describe),
      Route("/access", for: .anyone).get(access.describe),
    ]
    // The files of the console, the demo and the client, and the OpenAPI document.
    let files = Asset.all.map { asset in
      Route(asset.urlPath, for: .anyoneFromAnySite).get(always: asset.response)
    }
    routes = api + files
  }

  /// Returns the route of a path, and the indices in `path` of the part that its `*` stands for.
  func match(_ path: ArraySlice<UInt8>) -> (route: Route, name: Range<Int>)? {
    let bytes = path.span
    for route in routes {
      guard let name = route.match(bytes) else { continue }
      return (route, path.startIndex + name.lowerBound..<path.startIndex + name.upperBound)
    }
    return nil
  }
}
