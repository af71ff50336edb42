import Core
import JSON

/// Adds messages to a stream under consecutive numbers, several at a time.
///
/// So its caller knows each number before the message is stored. It fails as soon as another writer's
/// message comes between two of its own. If the stream runs out of room, it takes back what it wrote.
final class StreamWriter {
  /// Gives the message that is to have a number, or `nil` after the last.
  typealias Source = (_ number: UInt64) -> (subject: String, body: [UInt8])?

  /// More at once would hold up the journal, which goes over the same connection.
  private static let window = (messages: 32, bytes: 1 << 20)

  private let stream: Stream
  private let connection: Connection
  private let space: StreamSpace
  private let source: Source
  private let completion: (NATSError?) -> Void
  private var next: UInt64
  private var unanswered = (messages: 0, bytes: 0)
  private var stored: [Range<UInt64>] = []
  private var isExhausted = false
  private var failure: NATSError?

  /// `first` is the number after the stream's last message.
  static func write(
    to stream: Stream, from first: UInt64, on connection: Connection, space: StreamSpace,
    source: @escaping Source,
    then completion: @escaping (NATSError?) -> Void
  ) {
    Self(to: stream, from: first, on: connection, space: space, source: source, then: completion)
      .advance()
  }

  private init(
    to stream: Stream, from first: UInt64, on connection: Connection, space: StreamSpace,
    source: @escaping Source,
    then completion: @escaping (NATSError?) -> Void
  ) {
    self.stream = stream
    self.connection = connection
    self.space = space
    self.source = source
    self.completion = completion
    next = first
  }

  private func advance() {
    while failure == nil, !isExhausted, unanswered.messages < Self.window.messages,
      unanswered.bytes < Self.window.bytes
    {
      if let (subject, body) = source(next) { send(body, to: subject) } else { isExhausted = true }
    }
    guard unanswered.messages == 0 else { return }
    guard let failure else { return confirm() }
    guard failure.isForLackOfRoom else { return completion(failure) }
    space.makeRoom(after: failure) { [self] in
      stream.delete(stored, on: connection) { [self] _ in completion(failure) }
    }
  }

  private func send(_ body: [UInt8], to subject: String) {
    let number = next
    let size = body.count
    next += 1
    unanswered.messages += 1
    unanswered.bytes += size
    connection.store(body, to: subject) { [self] result in
      unanswered.messages -= 1
      unanswered.bytes -= size
      do throws(NATSError) {
        guard let actual = try result.get()["seq"]?.sequence else { throw .anotherWriter }
        stored.append(actual..<actual + 1)
        guard actual == number else { throw .anotherWriter }
      } catch {
        failure = failure ?? error
      }
      advance()
    }
  }

  /// A leader that has been replaced without knowing it can acknowledge what no other copy has.
  private func confirm() {
    stream.describe(on: connection) { [self] result in
      do throws(NATSError) {
        guard try result.get().lastSequence + 1 >= next else { throw .anotherWriter }
        completion(nil)
      } catch {
        completion(error)
      }
    }
  }
}

extension NATSError {
  fileprivate static var anotherWriter: Self {
    Self(description: "another node has written at the same time")
  }
}
