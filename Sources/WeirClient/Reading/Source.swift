extension Weir {
  /// What can be read: a subject or a pipeline.
  public protocol Source<Value>: Sendable {
    /// What its values are decoded as.
    associatedtype Value: Decodable

    /// Returns the values, and the gaps, resets and warnings between them.
    ///
    /// - Parameters:
    ///   - start: Where to begin. With `nil`, the kind of subject decides.
    ///   - prefetch: How many values the server may send ahead of the loop. It is at least 1.
    func events(from start: Start?, prefetch: Int) -> Events<Value>
  }
}

extension Weir.Source {
  /// Returns the values, for a loop that must not miss any. It throws on a gap or a reset.
  ///
  /// - Parameters:
  ///   - start: Where to begin. With `nil`, the kind of subject decides.
  ///   - prefetch: How many values the server may send ahead of the loop. It is at least 1.
  public func values(from start: Weir.Start? = nil, prefetch: Int = 16) -> Weir.Values<Value> {
    Weir.Values(events: events(from: start, prefetch: prefetch))
  }
}

extension Weir.Subject: Weir.Source where Value: Decodable {
  public func events(from start: Weir.Start? = nil, prefetch: Int = 16) -> Weir.Events<Value> {
    Weir.Events(
      route: StreamRoute(weir: weir, collection: "subjects", name: name, start: start),
      prefetch: prefetch)
  }
}

extension Weir.Pipeline: Weir.Source where Value: Decodable {
  public func events(from start: Weir.Start? = nil, prefetch: Int = 16) -> Weir.Events<Value> {
    Weir.Events(
      route: StreamRoute(
        weir: weir, collection: "pipelines", name: name, start: start, params: params),
      prefetch: prefetch)
  }
}

/// Where a stream is, and where it begins.
struct StreamRoute: Sendable {
  let weir: Weir
  let collection: String
  let name: String
  let start: Weir.Start?
  var params: [String: String] = [:]

  func request(demand: Int, after lastID: String?) throws -> Request {
    var request = try Request(.get, collection, name, "events")
    for (key, value) in params { request.query["param.\(key)"] = value }
    request.query["demand"] = String(demand)
    // The id decides where a resumed stream goes on. `from` stays, since without it a `currentValue`
    // subject would skip to its newest value.
    request.query["from"] = start?.text
    request.query["lastEventId"] = lastID
    return request
  }
}
