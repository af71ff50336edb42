import Core
import HTTP
import JSON

/// Sends the replies that may be large. It belongs to one loop.
struct ReplySender {
  let memory: ReplyMemory

  /// Sends a JSON body that is made a part at a time.
  func send(_ source: some ReplySource, to request: Request) {
    ReplyWriter(answering: request, with: Response(contentType: "application/json"), memory: memory)
      .start(from: source)
  }

  /// Sends a JSON document. If it is large and has to wait for memory, it is made again afterwards.
  func send(
    to request: Request, status: Status = .ok, headers: Headers = [:],
    _ document: @escaping () -> JSON
  ) {
    var response = Response(status, json: document().encoded)
    response.headers = headers
    send(response, to: request) { send(to: request, status: status, headers: headers, document) }
  }

  /// Sends a response, unless it is large and there is no memory for it. It is then dropped, and
  /// `retry` is called when there is.
  func send(_ response: Response, to request: Request, orElse retry: @escaping () -> Void) {
    guard response.body.count > ReplyMemory.maxFreeSize else { return request.respond(response) }
    guard let body = memory.admit(response.body) else {
      return memory.whenThereIsRoom(perform: retry)
    }
    send(response, with: body, to: request)
  }

  /// Sends a response that cannot be made again. The caller waits for room before it makes it.
  func sendWithoutWaiting(_ response: Response, to request: Request) {
    guard response.body.count > ReplyMemory.maxFreeSize else { return request.respond(response) }
    send(response, with: memory.keep(response.body), to: request)
  }

  private func send(_ response: Response, with body: ReplyBuffer, to request: Request) {
    var head = response
    head.body = []
    ReplyWriter(answering: request, with: head, memory: memory).start(with: body)
  }
}
