import Core
import JSON
import Operators
import Secrets
import Signals
import Streams

/// The one worker of a group that pushes. It posts each delivery to the group's URL.
final class Pusher {
  private final class Post {
    var call: (any OutboundCall)?
    var timer: Timer?
    /// Set once a head has come that is no success.
    var refusal: RefusedReply?
  }

  private static let bodyTimeout = Interval.milliseconds(100)

  var target: PushTarget
  private let worker = Worker(id: 0)
  private let context: LoopContext
  private var posts: [ObjectIdentifier: Post] = [:]

  init(to target: PushTarget, in context: LoopContext) {
    self.target = target
    self.context = context
  }

  /// `nil` while as many requests are in flight as may be.
  var workerWithRoom: Worker? { posts.count < target.concurrency ? worker : nil }

  /// Calls back later, once, with `nil` if the remote has acknowledged the value.
  func post(_ delivery: Delivery, then completion: @escaping (StreamError?) -> Void) {
    let post = Post()
    posts[ObjectIdentifier(post)] = post
    func end(with failure: StreamError?) {
      close(post)
      completion(failure)
    }
    func fail(after delay: Interval, because message: String) {
      post.timer = Timer(on: context.loop) {
        end(with: post.refusal?.error ?? StreamError(code: "network", message: message))
      }
      post.timer?.set(after: delay)
    }
    let request: OutboundRequest
    do {
      request = try target.request(
        for: delivery, at: context.loop.date, secrets: context.broker.secrets)
    } catch {
      return fail(after: .zero, because: error.message)
    }
    fail(after: target.timeout, because: "No reply came within \(target.timeout).")

    var isAccepted = false
    post.call = context.services.outbound.send(request) { [context] event in
      switch event {
      case .head(let status, _) where (200..<300).contains(status):
        // The rest is read for a moment, so that the connection can be used again.
        isAccepted = true
        post.timer?.cancel()
        post.timer = Timer(on: context.loop) { end(with: nil) }
        post.timer?.set(after: Self.bodyTimeout)
      case .head(let status, let headers):
        post.refusal = RefusedReply(status: status, headers: headers, at: context.loop.date)
      case .body, .end, .interruption, .failure:
        post.refusal?.receive(event)
        if case .body = event, post.refusal?.isComplete != true { return }
        end(with: isAccepted ? nil : post.refusal?.error ?? Self.networkError(in: event))
      }
    }
  }

  /// No completion is called after this.
  func cancel() { for post in posts.values { close(post) } }

  private func close(_ post: Post) {
    posts[ObjectIdentifier(post)] = nil
    post.timer.take()?.cancel()
    post.call.take()?.cancel()
  }

  private static func networkError(in event: OutboundEvent) -> StreamError {
    let message: String? =
      switch event {
      case .interruption(let error), .failure(let error): error.json["message"]?.string
      case .head, .body, .end: nil
      }
    return StreamError(code: "network", message: message ?? "The request failed.")
  }
}
