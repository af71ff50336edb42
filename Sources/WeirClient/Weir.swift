public import Foundation

#if canImport(FoundationNetworking)
  public import FoundationNetworking
#endif

/// A Weir server, from which you get its subjects, pipelines and groups.
///
/// ```swift
/// let weir = Weir(url: URL(string: "http://localhost:8080")!)
/// let temps = weir.subject("temps", of: Reading.self)
/// try await temps.send(Reading(room: "lab", c: 21.5))
/// for try await reading in temps.values(from: .start) { print(reading) }
/// ```
///
/// Making one opens no connection. Any task may use it. A subject, a pipeline or a group keeps the
/// settings that its `Weir` had when it was made.
public struct Weir: Sendable {
  /// Where the server is. It may have a path, if a proxy serves Weir under a prefix.
  public let url: URL

  /// Writes the values that are sent.
  public var encoder = JSONEncoder()

  /// Reads the values that are received.
  public var decoder = JSONDecoder()

  /// How long a subject goes on trying to send to a server that does not answer, from the first
  /// failure on. An attempt that meets only silence fails by the timeout of the `URLSession`.
  ///
  /// Anything over eight minutes counts as eight, because the server forgets an idempotency key
  /// after ten. Loops and workers have no such limit.
  public var sendTimeout = Duration.seconds(60)

  /// Is told of each failure after which the client tries again, so that you can log it.
  public var onRetry: (@Sendable (any Error) -> Void)?

  let transport: Transport
  let credentials: Credentials

  /// Creates a client that has one token for good, or none.
  ///
  /// - Parameters:
  ///   - url: Where the server is.
  ///   - token: The admin's token, or a signed one.
  ///   - configuration: Gives the client a `URLSession` of its own, as for a proxy or a timeout.
  public init(url: URL, token: String? = nil, configuration: URLSessionConfiguration? = nil) {
    self.url = url
    transport = configuration.map(Transport.init) ?? .shared
    credentials = Credentials(fixed: token)
  }

  /// Creates a client that renews its token.
  ///
  /// - Parameters:
  ///   - url: Where the server is.
  ///   - token: Gets a token. It is called for the first request, and again whenever the server says
  ///     that the last token has run out. After a `URLError` it is called again, and any other error
  ///     goes to the caller that needed the token.
  ///   - configuration: Gives the client a `URLSession` of its own, as for a proxy or a timeout.
  public init(
    url: URL, token: @escaping @Sendable () async throws -> String,
    configuration: URLSessionConfiguration? = nil
  ) {
    self.url = url
    transport = configuration.map(Transport.init) ?? .shared
    credentials = Credentials(renewedBy: token)
  }

  /// Returns the subject of that name, to send to and to read. Its first use creates it.
  public func subject<Value>(_ name: String, of type: Value.Type) -> Subject<Value> {
    Subject(name: name, weir: self)
  }

  /// Returns a stored pipeline, to read.
  ///
  /// - Parameters:
  ///   - name: The pipeline's name.
  ///   - type: What its values are decoded as.
  ///   - params: Its parameters, each as it would be written in a URL.
  public func pipeline<Value>(_ name: String, of type: Value.Type, params: [String: String] = [:])
    -> Pipeline<Value>
  {
    Pipeline(name: name, params: params, weir: self)
  }

  /// Returns a group that has been defined, to work on.
  public func group<Value>(_ name: String, of type: Value.Type) -> Group<Value> {
    Group(name: name, weir: self)
  }
}
