import HTTP
import JSON
import Operators

extension Route {
  /// Everything that Weir serves. `*` stands for a name or an id, and the busiest routes come first.
  static let all: [Route] = [
    Route("/subjects/*")
      .post(API.publish)
      .get(API.describeSubject)
      .put(API.defineSubject)
      .delete(API.deleteSubject),
    Route("/subjects/*/events").get(API.subscribeToSubject),
    Route("/subjects/*/stream").post(API.upload).put(API.upload),
    Route("/subjects/*/finish").post(API.finish),
    Route("/subjects/*/fail").post(API.fail),
    Route("/subjects/*/value").get(API.newestValue),
    Route("/subjects/*/values").get(API.retainedValues),
    Route("/subjects").get(API.listSubjects),

    Route("/subscriptions/*/demand", for: .anyone).post(API.addDemand),
    Route("/subscriptions/*", for: .anyone)
      .get(API.describeSubscription)
      .delete(API.cancelSubscription),
    Route("/subscriptions").get(API.listSubscriptions),
    Route("/events").get(API.subscribeToMany),

    Route("/pipelines/*")
      .get(API.describePipeline)
      .put(API.definePipeline)
      .delete(API.deletePipeline),
    Route("/pipelines/*/events").get(API.subscribeToPipeline),
    Route("/pipelines/*/value").get(API.newestValueOfPipeline),
    Route("/pipelines/*/values").get(API.retainedValuesOfPipeline),
    Route("/pipelines/*/connect").post(API.connect),
    Route("/pipelines/*/disconnect").post(API.disconnect),
    Route("/pipelines").get(API.listPipelines),
    Route("/run").post(API.run),
    Route("/simulate").post(API.simulate),
    Route("/operators", for: .anyone).get(always: Response(json: Catalogue.description.encoded)),
    Route("/schema.json", for: .anyone).get(always: Response(json: Catalogue.schema.encoded)),
    Route("/definitions").get(API.listDefinitions),

    Route("/healthz", for: .anyone).get(always: .healthy),
    Route("/readyz", for: .anyone).get(API.readiness),
    Route("/", for: .visitors).get(always: WatchPage.html),
    Route("/watch.css", for: .visitors).get(always: WatchPage.style),
    Route("/watch.js", for: .visitors).get(always: WatchPage.script),
  ]
}
