import Core
import Operators
import Subjects

/// Opens the feeds of one loop's subscriptions, and keeps what they share. It belongs to that loop.
final class FeedFactory {
  /// The most that the subjects of `/events` take of an event id.
  private static let maxMergedIDLength = 1000

  let context: LoopContext
  /// For the runs and stateless pipelines of subscribers.
  let environment: RunEnvironment
  let pages = PageBatches()
  let projections = ProjectionPool()
  /// This loop's subscribers of each stored pipeline, which a redefinition has to reach.
  private var pipelineFeeds: [Name: Set<PipelineFeed>] = [:]

  init(in context: LoopContext) {
    self.context = context
    environment = RunEnvironment(context: context)
  }

  func feeds(ofPipeline name: Name) -> Set<PipelineFeed> { pipelineFeeds[name] ?? [] }

  func didOpen(_ feed: PipelineFeed, ofPipeline name: Name) {
    pipelineFeeds[name, default: []].insert(feed)
  }

  func didClose(_ feed: PipelineFeed, ofPipeline name: Name) {
    pipelineFeeds[name]?.remove(feed)
    if pipelineFeeds[name]?.isEmpty == true { pipelineFeeds[name] = nil }
  }

  /// Opens the feed of a request. It is not continuous if the request's id meant nothing to it.
  func openFeed(
    for request: SubscriptionRequest, trace: Trace?, wake: @escaping () -> Void
  ) throws(BrokerError) -> (feed: any Feed, isContinuous: Bool) {
    let options = request.options
    let id = request.resumedID
    let isKnown = request.resume == nil || id != nil
    let calls = try pipelineCalls(of: request)

    switch request.source {
    case .subject(let name):
      let bookmark = id?.pipelines.isEmpty == true ? id?.bookmark : nil
      do {
        let reader = try context.subjects.readers.open(
          name, options: options, after: bookmark, wake: wake)
        return (
          SubjectFeed(reader, as: .subject(pages)), request.resume == nil || bookmark != nil
        )
      } catch {
        throw .subject(error)
      }
    case .group(let name, let prefetch):
      return (
        GroupFeed(of: name, prefetch: prefetch, client: GroupClient(context: context), wake: wake),
        true
      )
    case .presence(let name):
      return (
        PresenceFeed(of: name, isResumed: request.resume != nil, in: context, wake: wake), true
      )
    case .pipeline, .run:
      return (
        try PipelineFeed(calls[0], after: id, factory: self, trace: trace, wake: wake), isKnown
      )
    case .many(let patterns, let pipelines):
      let feed = ManyFeeds(wake: wake)
      do {
        try open(patterns, and: calls, in: feed, options: options, after: id)
        for (name, _) in pipelines where !calls.contains(where: { $0.instance.name == name }) {
          guard let own = id?.position(ofPipeline: name) else { continue }
          if own.place == .ended {
            feed.add(ended: own)
          } else {
            try feed.add { _ in DeletedFeed(name, at: own) }
          }
        }
      } catch {
        feed.close()
        throw error
      }
      return (feed, isKnown)
    }
  }

  /// Finds the pipelines of a request, and checks all of it that can be checked without subscribing.
  func pipelineCalls(of request: SubscriptionRequest) throws(BrokerError) -> [PipelineCall] {
    var calls: [PipelineCall] = []
    var readsSubjects = false
    switch request.source {
    case .subject:
      readsSubjects = true
    case .presence(let name):
      guard context.subjects.directory.hasPresence(name) else { throw .noPresence }
    case .group(let name, _):
      guard let definition = context.broker.groups.definition(of: name) else {
        throw .unknownGroup(name)
      }
      guard definition.push == nil else { throw .groupPushes(name) }
    case .pipeline(let name, let parameters):
      calls = [try call(name, with: parameters, in: request)]
    case .run(let pipeline, let parameters):
      calls = [try PipelineCall(pipeline, stored: nil, parameters: parameters, in: request)]
    case .many(let patterns, let pipelines):
      guard patterns.count + pipelines.count <= context.limits.streamsPerConnection else {
        throw .tooManyStreams
      }
      for (name, parameters) in pipelines {
        do {
          calls.append(try call(name, with: parameters, in: request))
        } catch .unknownPipeline where request.resumedID?.position(ofPipeline: name) != nil {
          // A 404 would make an EventSource give up on the other streams too.
        }
      }
      readsSubjects = !patterns.isEmpty
    }
    let hasLog = readsSubjects || calls.contains(where: \.hasLog)
    guard hasLog || request.options == ReadOptions() else { throw .noLogForOptions }
    return calls
  }

  private func open(
    _ patterns: [NamePattern], and calls: [PipelineCall], in feed: ManyFeeds, options: ReadOptions,
    after id: EventID?
  ) throws(BrokerError) {
    if !patterns.isEmpty {
      try feed.add { wake throws(BrokerError) in
        do throws(Refusal) {
          let reader = try context.subjects.readers.open(
            PatternSelection(
              patterns.map { PatternSelection.Stream($0, options: options) }, namesPatterns: true),
            after: id?.bookmark,
            maxBookmarkLength: Self.maxMergedIDLength, wake: wake)
          return SubjectFeed(reader, as: .subjects)
        } catch {
          throw .subject(error)
        }
      }
    }
    for call in calls {
      let own = id?.pipelines.first { $0.tag == call.instance.tag }
      if let own, own.place == .ended {
        feed.add(ended: own)
        continue
      }
      // One that the id's request did not have starts as for a new subscriber. The id of a single
      // value, such as a publisher is given, is of no request.
      let isResumed = id?.position(ofPipeline: call.instance.name) != nil || id?.isOfSubject == true
      try feed.add { wake throws(BrokerError) in
        try PipelineFeed(call, after: isResumed ? id : nil, factory: self, wake: wake)
      }
    }
  }

  private func call(_ name: Name, with parameters: Parameters, in request: SubscriptionRequest)
    throws(BrokerError) -> PipelineCall
  {
    let stored = try context.registry.existing(name)
    guard let (pipeline, generation, _) = stored.current else { throw .unknownPipeline(name) }
    return try PipelineCall(
      pipeline, stored: stored, generation: generation, parameters: parameters, in: request)
  }
}
