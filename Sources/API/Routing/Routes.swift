import Access
import HTTP
import JSON
import Operators

extension Route {
  static let all = api + assets

  /// `*` stands for a name or an id, and the busiest routes come first.
  private static let api: [Route] = [
    Route("/subjects/*")
      .post(API.publish, for: .holders(of: .publish))
      .get(API.describeSubject)
      .put(API.defineSubject)
      .delete(API.deleteSubject),
    Route("/subjects/*/events", for: .holders(of: .subscribe)).get(API.subscribeToSubject),
    Route("/subjects/*/stream", for: .holders(of: .publish)).post(API.upload).put(API.upload),
    Route("/subjects/*/finish", for: .holders(of: .complete)).post(API.finish),
    Route("/subjects/*/fail", for: .holders(of: .complete)).post(API.fail),
    Route("/subjects/*/value", for: .holders(of: .subscribe)).get(API.newestValue),
    Route("/subjects/*/values", for: .holders(of: .subscribe)).get(API.retainedValues),
    Route("/subjects").get(API.listSubjects),

    Route("/subscriptions/*/demand", for: .anyone).post(API.addDemand),
    Route("/subscriptions/*", for: .anyone)
      .get(API.describeSubscription)
      .delete(API.cancelSubscription),
    Route("/subscriptions").get(API.listSubscriptions),
    Route("/events", for: .asTheQuerySays).get(API.subscribeToMany),

    Route("/pipelines/*")
      .get(API.describePipeline)
      .put(API.definePipeline)
      .delete(API.deletePipeline),
    Route("/pipelines/*/events", for: .holders(of: .pipelines)).get(API.subscribeToPipeline),
    Route("/pipelines/*/value", for: .holders(of: .pipelines)).get(API.newestValueOfPipeline),
    Route("/pipelines/*/values", for: .holders(of: .pipelines)).get(API.retainedValuesOfPipeline),
    Route("/pipelines/*/connect").post(API.connect),
    Route("/pipelines/*/disconnect").post(API.disconnect),
    Route("/pipelines/*/restart").post(API.restart),
    Route("/pipelines/*/failures").get(API.failuresOfPipeline),
    Route("/pipelines").get(API.listPipelines),
    Route("/run").post(API.run),
    Route("/check").post(API.checkDefinition),
    Route("/simulate").post(API.simulate),
    Route("/operators", for: .anyone).get(always: Response(json: Catalogue.description.encoded)),
    Route("/schema.json", for: .anyone).get(always: Response(json: Catalogue.schema.encoded)),
    Route("/definitions").get(API.listDefinitions),

    Route("/healthz", for: .anyone).get(always: .healthy),
    Route("/readyz", for: .anyone).get(API.readiness),
    Route("/metrics", for: .monitors).get(API.metrics),
    Route("/access", for: .anyone).get(API.describeAccess),
  ]
}
