import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// A `URLSession` whose responses come as sequences of parts.
final class Transport: Sendable {
  enum Part: Sendable {
    case head(HTTPURLResponse)
    case body(Data)
  }

  typealias Parts = AsyncThrowingStream<Part, any Error>

  static let shared = Transport(configuration: .ephemeral)

  private let session: URLSession
  private let router = Router()

  init(configuration: URLSessionConfiguration) {
    let configuration = configuration.copy() as? URLSessionConfiguration ?? configuration
    // With the usual six, six open streams would leave no connection for their own demand.
    configuration.httpMaximumConnectionsPerHost = 4096
    // A cache would keep all of an endless response in memory.
    configuration.urlCache = nil
    session = URLSession(configuration: configuration, delegate: router, delegateQueue: nil)
  }

  /// A session stays alive until it is invalidated.
  deinit { session.finishTasksAndInvalidate() }

  /// Starts a request. It ends with `close`, or when the parts are dropped or their task is cancelled.
  func start(_ request: URLRequest) -> (parts: Parts, close: @Sendable () -> Void) {
    let task = session.dataTask(with: request)
    let (parts, continuation) = Parts.makeStream()
    router.add(continuation, for: task)
    task.resume()
    continuation.onTermination = { [router] _ in
      if router.remove(task) != nil { task.cancel() }
    }
    return (parts, { continuation.finish(throwing: URLError(.networkConnectionLost)) })
  }
}

/// Passes on what each task receives.
///
/// On Linux only the session's delegate gets a body in pieces. There is no `bytes(for:)`, and a task's
/// own delegate is not called.
private final class Router: NSObject, URLSessionDataDelegate, Sendable {
  typealias Receiver = Transport.Parts.Continuation

  /// By the identifiers of the tasks that are under way.
  private let receivers = Locked<[Int: Receiver]>([:])

  func add(_ receiver: Receiver, for task: URLSessionTask) {
    receivers.withLock { $0[task.taskIdentifier] = receiver }
  }

  func remove(_ task: URLSessionTask) -> Receiver? {
    receivers.withLock { $0.removeValue(forKey: task.taskIdentifier) }
  }

  func urlSession(
    _ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
    completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
  ) {
    if let head = response as? HTTPURLResponse { receiver(for: dataTask)?.yield(.head(head)) }
    completionHandler(.allow)
  }

  func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
    receiver(for: dataTask)?.yield(.body(data))
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?
  ) {
    remove(task)?.finish(throwing: error)
  }

  /// Following a redirect would turn a publish into a `GET`, so it is the response.
  func urlSession(
    _ session: URLSession, task: URLSessionTask,
    willPerformHTTPRedirection response: HTTPURLResponse, newRequest request: URLRequest,
    completionHandler: @escaping @Sendable (URLRequest?) -> Void
  ) {
    let receiver = remove(task)
    receiver?.yield(.head(response))
    receiver?.finish()
    completionHandler(nil)
  }

  private func receiver(for task: URLSessionTask) -> Receiver? {
    receivers.withLock { $0[task.taskIdentifier] }
  }
}
