#if canImport(Combine)
  public import Combine

  extension Weir.Source where Value: SendableMetatype {
    /// The values as a Combine publisher. It is short for `values().publisher`.
    public var publisher: Weir.ValuePublisher<Value> { values().publisher }
  }

  extension Weir.Values where Value: SendableMetatype {
    /// These values as a Combine publisher.
    public var publisher: Weir.ValuePublisher<Value> { Weir.ValuePublisher(events: events) }
  }

  extension Weir {
    /// Publishes the values of a subject or a pipeline, and fails where ``Weir/Values`` would throw.
    ///
    /// Each subscriber has a subscription of its own on the server, and what it requests becomes that
    /// subscription's demand. A request for more than `prefetch` values is passed on in parts, so a
    /// slow `sink` holds the server back too. Values arrive one at a time, on no particular thread.
    public struct ValuePublisher<Output: Decodable & SendableMetatype>: Publisher, Sendable {
      public typealias Failure = any Error

      let events: Events<Output>

      public func receive<Downstream: Subscriber>(subscriber: Downstream)
      where Downstream.Input == Output, Downstream.Failure == any Error {
        let subscription = ValueSubscription(to: events, for: AnySubscriber(subscriber))
        subscriber.receive(subscription: subscription)
        subscription.start()
      }
    }
  }

  /// Runs a loop over the values for one subscriber.
  private final class ValueSubscription<Value: Decodable & SendableMetatype>: Subscription, Sendable
  {
    private struct State {
      /// It is `nil` once the subscription is cancelled or complete.
      var subscriber: AnySubscriber<Value, any Error>?
      var loop: Task<Void, Never>?
    }

    private let events: Weir.Events<Value>
    private let window: DemandWindow
    private let state: Locked<State>

    init(to events: Weir.Events<Value>, for subscriber: AnySubscriber<Value, any Error>) {
      self.events = events
      window = DemandWindow(size: events.prefetch, wanted: 0, weir: events.route.weir)
      state = Locked(State(subscriber: subscriber))
    }

    func start() {
      state.withLock { state in
        if state.subscriber != nil { state.loop = Task { await deliverValues() } }
      }
    }

    func request(_ demand: Subscribers.Demand) { window.want(demand.max ?? .max) }

    func cancel() { end().loop?.cancel() }

    /// The server sends only what was requested, so each value can be passed on as it comes.
    private func deliverValues() async {
      var values = Weir.Values<Value>.AsyncIterator(events: events.makeIterator(window: window))
      do {
        while let value = try await values.next(),
          let subscriber = state.withLock({ $0.subscriber })
        {
          request(subscriber.receive(value))
        }
        end().subscriber?.receive(completion: .finished)
      } catch {
        end().subscriber?.receive(completion: .failure(error))
      }
    }

    /// Returns the state as it was, so that the subscriber is called and released outside the lock.
    private func end() -> State {
      state.withLock { state in
        defer { state = State() }
        return state
      }
    }
  }
#endif
