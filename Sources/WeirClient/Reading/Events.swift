import Foundation

extension Weir {
  /// The events of a subject or a pipeline, at the pace of the loop that takes them.
  ///
  /// Each loop is a subscription of its own, which opens when the loop first asks for an event. It
  /// resumes after a lost connection, for as long as that takes, and closes when the loop is left.
  ///
  /// The loop ends if the stream finishes. It throws ``WeirError/failed(_:)`` if the stream fails,
  /// `DecodingError` for a value of another type, and `CancellationError` if its task is cancelled.
  public struct Events<Value: Decodable>: AsyncSequence, Sendable {
    let route: StreamRoute
    let prefetch: Int

    public func makeAsyncIterator() -> AsyncIterator {
      makeIterator(window: DemandWindow(size: prefetch, wanted: .max, weir: route.weir))
    }

    func makeIterator(window: DemandWindow) -> AsyncIterator {
      AsyncIterator(reader: StreamReader(route, window: window), decoder: route.weir.decoder)
    }

    /// One subscription.
    public struct AsyncIterator: AsyncIteratorProtocol {
      fileprivate var reader: StreamReader?
      fileprivate let decoder: JSONDecoder

      public mutating func next() async throws -> Event<Value>? {
        do {
          while let event = try await reader?.next(), try !isFinish(event) {
            if let decoded = try decode(event) { return decoded }
          }
          close()
          return nil
        } catch {
          close()
          throw error
        }
      }

      fileprivate mutating func close() { reader = nil }

      private func isFinish(_ event: ServerSentEvent) throws -> Bool {
        guard event.name == "weir-completion" else { return false }
        if let failure = try event.decode(Completion.self).error { throw WeirError.failed(failure) }
        return true
      }

      /// Returns `nil` for a control event that is of no concern to the loop.
      private func decode(_ event: ServerSentEvent) throws -> Event<Value>? {
        switch event.name {
        case nil: .value(try decoder.decode(Value.self, from: event.data), id: event.id ?? "")
        case "weir-gap": .gap(try event.decode(Gap.self))
        case "weir-reset": .reset(try event.decode(Reset.self))
        case "weir-warning": .warning(try event.decode(Weir.Failure.self))
        default: nil
        }
      }
    }
  }

  /// The values of a subject or a pipeline, with none missing.
  ///
  /// It behaves as ``Weir/Events`` does, but throws ``WeirError/gap(_:)`` or ``WeirError/reset(_:)``
  /// where values are lost, and passes over warnings.
  public struct Values<Value: Decodable>: AsyncSequence, Sendable {
    let events: Events<Value>

    public func makeAsyncIterator() -> AsyncIterator {
      AsyncIterator(events: events.makeAsyncIterator())
    }

    /// One subscription.
    public struct AsyncIterator: AsyncIteratorProtocol {
      var events: Events<Value>.AsyncIterator

      public mutating func next() async throws -> Value? {
        while let event = try await events.next() {
          switch event {
          case .value(let value, _): return value
          case .gap(let gap): try fail(with: .gap(gap))
          case .reset(let reset): try fail(with: .reset(reset))
          case .warning: continue
          }
        }
        return nil
      }

      private mutating func fail(with error: WeirError) throws -> Never {
        events.close()
        throw error
      }
    }
  }
}

private struct Completion: Decodable {
  let error: Weir.Failure?
}
