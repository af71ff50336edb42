import Core
import EventWire
import HTTP

/// Answers a request with the parts that a `ReplySource` makes, as fast as the client takes them.
///
/// A body that turns out to be small is sent as a whole response. Each part is made in a job of its
/// own, so a long reply holds up nothing else on the loop. The writer is kept alive by whatever it
/// waits for: the loop, the source, the stream or memory.
final class ReplyWriter: Job {
  private enum State {
    /// The body is small so far, and nothing has been sent.
    case gathering(Request, head: Response)
    case sending(any ResponseStream)
    case ended
  }

  var isScheduled = false
  private var state: State
  /// `nil` once it has made its last part.
  private var source: (any ReplySource)?
  /// Whether the source has been asked for a part, or will be when there is memory.
  private var isAwaitingPart = false
  private let output: OutputQueue
  private let memory: ReplyMemory

  init(answering request: Request, with head: Response, memory: ReplyMemory) {
    self.memory = memory
    state = .gathering(request, head: head)
    output = OutputQueue(countedIn: memory)
  }

  /// Sends the body that the source makes.
  func start(from source: some ReplySource) {
    self.source = source
    if case .gathering(let request, _) = state {
      request.exchange.onInterruption = { [self] in if $0 == .abandoned { end() } }
    }
    memory.loop.schedule(self)
  }

  /// Sends a body that has been made already.
  func start(with body: ReplyBuffer) { take(.last(ReplyPart(large: body))) }

  func run() {
    guard !isAwaitingPart else { return }
    if case .sending(let stream) = state {
      guard output.drain(into: stream) else { return }
      guard source != nil else { return end() }
      guard stream.isWritable else { return }
    }
    askForPart()
  }

  private func askForPart() {
    isAwaitingPart = true
    source?.next(then: take)
  }

  private func take(_ step: ReplyStep) {
    if case .ended = state { return }
    switch step {
    case .part(let part):
      append(part)
    case .last(let part):
      source = nil
      output.ending = .finish
      append(part)
    case .needsMemory:
      memory.whenThereIsRoom(perform: askForPart)
    case .failed(let error):
      fail(with: error)
    }
  }

  private func append(_ part: ReplyPart) {
    isAwaitingPart = false
    output.append(part.text)
    if let large = part.large { output.append(large) }
    if case .gathering(let request, let head) = state { answerIfDue(request, with: head) }
    if case .ended = state { return }
    memory.loop.schedule(self)
  }

  private func answerIfDue(_ request: Request, with head: Response) {
    let size = output.byteCount
    if size > ReplyPart.targetSize, source != nil || size > ReplyMemory.maxFreeSize {
      let stream = request.exchange.beginReply(head, length: source == nil ? size : nil)
      guard let stream else { return end() }
      stream.delegate = self
      state = .sending(stream)
    } else if source == nil {
      var response = head
      response.body = output.contents
      end()
      request.respond(response)
    }
  }

  private func fail(with error: any Error) {
    let previous = state
    end()
    switch previous {
    case .gathering(let request, _): request.refuse(error)
    case .sending(let stream): stream.abort()
    case .ended: break
    }
  }

  private func end() {
    state = .ended
    source = nil
    output.discard()
  }
}

extension ReplyWriter: ResponseStreamDelegate {
  func streamDidBecomeWritable() { memory.loop.schedule(self) }

  func streamIsIdle() {}

  func streamWasInterrupted() { end() }
}
