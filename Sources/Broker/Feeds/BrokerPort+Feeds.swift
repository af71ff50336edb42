import Core
import Operators
import Subjects

extension BrokerPort {
  /// The most that the subjects of `/events` take of an event id.
  private static let maxMergedIDLength = 1000

  /// Opens the feed of a request. It is not continuous if the request's id meant nothing to it.
  func openFeed(
    for request: SubscriptionRequest, wake: @escaping () -> Void
  ) throws(BrokerError) -> (feed: any Feed, isContinuous: Bool) {
    let options = request.options
    let id: EventID? = if case .after(let id) = request.resume { id } else { nil }
    let isKnown = request.resume == nil || id != nil
    let calls = try pipelineCalls(of: request)

    switch request.source {
    case .subject(let name):
      let bookmark = id?.pipelines.isEmpty == true ? id?.bookmark : nil
      do {
        let reader = try subjects.read(name, options: options, after: bookmark, wake: wake)
        return (
          SubjectFeed(subject: reader, pages: pages), request.resume == nil || bookmark != nil
        )
      } catch {
        throw .subject(error)
      }
    case .pipeline, .run:
      return (
        try PipelineFeed(calls[0], options: options, after: id, port: self, wake: wake), isKnown
      )
    case .many(let patterns, _):
      let feed = ManyFeeds(wake: wake)
      do {
        try open(patterns, and: calls, in: feed, options: options, after: id)
      } catch {
        feed.close()
        throw error
      }
      return (feed, isKnown && (id == nil || patterns.isEmpty || id?.bookmark != nil))
    }
  }

  /// Finds the pipelines of a request, and checks all of it that can be checked without subscribing.
  func pipelineCalls(of request: SubscriptionRequest) throws(BrokerError) -> [PipelineCall] {
    var calls: [PipelineCall] = []
    var readsSubjects = false
    switch request.source {
    case .subject:
      readsSubjects = true
    case .pipeline(let name, let parameters):
      calls = [try call(name, with: parameters)]
    case .run(let pipeline, let parameters):
      calls = [try PipelineCall(pipeline, stored: nil, parameters: parameters)]
    case .many(let patterns, let pipelines):
      guard patterns.count + pipelines.count <= broker.limits.streamsPerConnection else {
        throw .tooManyStreams
      }
      for (name, parameters) in pipelines { calls.append(try call(name, with: parameters)) }
      readsSubjects = !patterns.isEmpty
    }
    let hasLog = readsSubjects || calls.contains { $0.instance.pipeline.stateless != nil }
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
          return SubjectFeed(
            subjects: try subjects.read(
              patterns, options: options, after: id?.bookmark,
              maxBookmarkLength: Self.maxMergedIDLength, wake: wake))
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
      try feed.add { wake throws(BrokerError) in
        try PipelineFeed(call, options: options, after: id, port: self, wake: wake)
      }
    }
  }

  private func call(_ name: Name, with parameters: Parameters) throws(BrokerError) -> PipelineCall {
    guard let stored = broker.pipelines[name], let pipeline = stored.pipeline else {
      throw .unknownPipeline(name)
    }
    return try PipelineCall(pipeline, stored: stored, parameters: parameters)
  }
}
