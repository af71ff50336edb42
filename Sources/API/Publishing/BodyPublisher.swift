import Bodies
import Core
import HTTP
import Subjects

/// Parses a whole body and submits its values, once there is memory for them.
///
/// How much the values take is known only afterwards, so the most that they could is reserved for the
/// time of the parsing. What they do take stays reserved until they are committed or refused.
final class BodyPublisher {
  /// A larger body can take milliseconds to parse, so it is parsed on `bodyLoop`.
  private static let maxInlineBody = 256 << 10

  private let limits: Limits
  private let receiver: BodyReceiver
  private let submitter: ChangeSubmitter
  private let loop: Loop
  private let bodyLoop: Mailbox

  init(
    limits: Limits, receiver: BodyReceiver, submitter: ChangeSubmitter, on loop: Loop,
    bodyLoop: Mailbox
  ) {
    self.limits = limits
    self.receiver = receiver
    self.submitter = submitter
    self.loop = loop
    self.bodyLoop = bodyLoop
  }

  func publish(_ body: Body, with options: PublishOptions, for request: Request) {
    let size = inflatedSize(of: body, in: options.reader.encoding)
    guard size > RequestMemory.maxFreeBody || body.lease != nil else {
      return submit(parse(body.bytes, options, request.head), options, for: request, holding: nil)
    }
    let lease = body.lease ?? receiver.makeLease(forBodyOf: size)
    lease.reserve(body.bytes.count + size * BodyReader.maxExpansion) { [self, bytes = body.bytes] in
      guard size > Self.maxInlineBody else {
        return submit(parse(bytes, options, request.head), options, for: request, holding: lease)
      }
      let finish = LoopBound(
        { [self] change in submit(change, options, for: request, holding: lease) }, on: loop)
      bodyLoop.post { [head = request.head] in
        let change = parse(bytes, options, head)
        finish.send { $0(change) }
      }
    }
  }

  /// The size of the body once decompressed, or the limit if it would take long to find out.
  private func inflatedSize(of body: Body, in encoding: BodyEncoding) -> Int {
    guard encoding.isCompressed else { return body.bytes.count }
    guard body.lease == nil else { return limits.body }
    return encoding.inflatedSize(of: body.bytes, limit: Self.maxInlineBody) ?? limits.body
  }

  private func submit(
    _ parsed: Result<Change, BodyError>, _ options: PublishOptions, for request: Request,
    holding lease: MemoryLease?
  ) {
    request.exchange.runDeferred {
      switch parsed {
      case .success(let change):
        lease?.shrink(to: change.values.footprint)
        submitter.submit(change, for: request, wait: options.wait, holding: lease)
      case .failure(let error):
        lease?.release()
        request.refuse(error)
      }
    }
  }
}

private func parse(_ body: ArraySlice<UInt8>, _ options: PublishOptions, _ head: RequestHead)
  -> Result<Change, BodyError>
{
  Result { () throws(BodyError) in try options.change(in: body, head: head) }
}
