package import Core
import JSON
package import Journal
package import Log

/// A cluster's journal as a JetStream stream, with two more for its snapshots and its blocks.
/// Order, replication and the clock are JetStream's.
package final class JetStreamJournal: Journal {
  /// What the process has to be told.
  package enum Notice {
    case info(String)
    case warning(String)
    /// It cannot work with these settings or this store.
    case refusal(String)
    /// What it holds cannot be brought up to date, so it has to start afresh.
    case divergence(String)

    static func unreadable(entry: UInt64, _ error: any Error) -> Self {
      .refusal("entry \(entry) of the journal in NATS cannot be read: \(error)")
    }
  }

  private static let questions = "weir.question"
  private static let retryDelay = Interval.milliseconds(250)
  /// It is not final, since a copy that lags can make it seem so.
  private static let mismatch = NATSError(
    description:
      "the streams WEIR and WEIR_SNAPSHOTS do not fit together. Restore all of Weir's streams from one backup"
  )

  package let blocks: any BlockStore
  private let connection: Connection
  private let servers: String
  private let settings: Stream.Settings
  private let space: StreamSpace
  private let notify: (Notice) -> Void
  private var follower: (any JournalFollower)?

  /// Known once the follower has been opened.
  private var opened: (epoch: UInt64, reader: JournalReader)?
  private var questionListener: Listener?
  private var retry: Timer?
  /// Counts the attempts to get in touch, so that the replies of an earlier one are ignored.
  private var attempt = 0
  /// Only the leader lists the snapshots, and its copy may lack the latest.
  private var otherLeadersToTry = 8
  private var complaint: String?

  package init(
    _ options: NATSOptions, replicas: Int, maxBytes: Int?, on loop: Loop,
    notify: @escaping (Notice) -> Void
  ) throws(NATSError) {
    connection = try Connection(options, on: loop)
    servers = options.description
    settings = Stream.Settings(replicas: replicas, maxBytes: maxBytes)
    space = StreamSpace(on: connection)
    blocks = JetStreamBlocks(on: connection, space: space)
    self.notify = notify
  }

  package var mark: JournalMark { opened?.reader.audit.mark ?? .start }

  package func start(telling follower: any JournalFollower) {
    self.follower = follower
    space.onFullStore = follower.journalRanOutOfRoom
    connection.onEvent = { [self] event in
      switch event {
      case .connected: open()
      case .disconnected: loseTouch(NATSError(description: "the connection to NATS is lost"))
      case .denied(let permission): notify(.warning(permission.description))
      case .closed:
        notify(
          .refusal("NATS at \(servers) has closed the connection for good. Check the credentials."))
      }
    }
    retry = Timer(on: connection.loop) { [self] in open() }
    retry?.set(after: .zero)
  }

  package func append(_ entry: [UInt8], then completion: @escaping (StoreError?) -> Void) {
    guard let reader = opened?.reader else { return completion(StoreError("NATS is out of reach")) }
    let known = reader.audit.mark.number
    let current = attempt
    connection.store(reader.stamp(entry), to: Stream.journal.subjects) { [self] result in
      do throws(NATSError) {
        let number = try result.get()["seq"]?.sequence ?? 0
        guard number > known else {
          return notify(.divergence("NATS has lost entries that it had acknowledged"))
        }
        reader.expect(entry: number)
        completion(nil)
      } catch {
        // The reader's server may be a leader that is cut off, and about to be replaced.
        if !error.isAnswer, attempt == current, reader.isReading {
          stopReading()
          retry?.set(after: Self.retryDelay)
        }
        space.makeRoom(after: error)
        completion(StoreError(error))
      }
    }
  }

  package func findEnd(then completion: @escaping (Result<UInt64, StoreError>) -> Void) {
    Stream.journal.describe(on: connection) { [self] result in
      if case .success(let info) = result { opened?.reader.expect(entry: info.lastSequence) }
      completion(result.map(\.lastSequence).mapError(StoreError.init))
    }
  }

  package func save(
    _ snapshot: [UInt8], at mark: JournalMark, keeping: UInt64,
    then completion: @escaping (StoreError?) -> Void
  ) {
    guard let epoch = opened?.epoch else { return completion(StoreError("NATS is out of reach")) }
    Snapshots(connection: connection, epoch: epoch, space: space).save(snapshot, at: mark) {
      [self] error in
      if error == nil { Stream.journal.trim(before: keeping, on: connection) {} }
      completion(error.map(StoreError.init))
    }
  }

  package func measure(then completion: @escaping (Result<JournalUsage, StoreError>) -> Void) {
    space.measure { completion($0.mapError(StoreError.init)) }
  }

  package func probe(forRoom size: Int, then completion: @escaping (Bool) -> Void) {
    RoomProbe(connection: connection).run(size: size, then: completion)
  }

  package func ask(_ question: [UInt8], receive: @escaping ([UInt8]?) -> Bool) {
    connection.request(question, to: Self.questions) { receive($0?.body) }
  }

  private func open() {
    stopReading()
    if questionListener == nil {
      do { try connection.connect() } catch { return loseTouch(error) }
      questionListener = connection.listen(to: Self.questions) { [self] message in
        guard let reply = message.reply else { return }
        follower?.journalIsAsked(message.body) { [self] in connection.publish($0, to: reply) }
      }
    }
    Stream.journal.open(
      on: connection, as: settings,
      then: step { [self] journal in
        guard let (epoch, reader) = opened else {
          return Stream.values.open(
            on: connection, as: settings, then: step { [self] _ in restore(journal) })
        }
        let last = reader.audit.mark.number
        guard epoch == journal.epoch else {
          return notify(.divergence("NATS has lost the journal"))
        }
        guard journal.first <= last + 1 else {
          return notify(.divergence("this node is further behind than the journal reaches"))
        }
        guard reader.audit.knowsLastEntry || journal.last >= last else {
          return loseTouch(Self.mismatch)
        }
        reader.start(in: journal)
        follower?.journalIsWithinReach(entryLimit: connection.maxPayload - JournalAudit.stampSize)
      })
  }

  private func restore(_ journal: Stream.State) {
    Stream.snapshots.open(
      on: connection, as: settings,
      then: step { [self] _ in
        Snapshots(connection: connection, epoch: journal.epoch, space: space).load(
          then: step { [self] snapshot in
            let mark = snapshot?.mark ?? .start
            guard journal.first <= mark.number + 1 else {
              otherLeadersToTry -= 1
              if otherLeadersToTry >= 0 { Stream.snapshots.replaceLeader(on: connection) {} }
              return loseTouch(Self.mismatch)
            }
            do {
              try follower?.journalDidOpen(
                epoch: Epoch(bits: journal.epoch), snapshot: snapshot?.bytes)
            } catch {
              return notify(.refusal("the snapshot in NATS cannot be read: \(error)"))
            }
            space.epoch = journal.epoch
            opened = (journal.epoch, JournalReader(after: mark, on: connection, report: handle))
            open()
          })
      })
  }

  private func handle(_ event: JournalReader.Event) {
    switch event {
    case .entry(let body, let mark, let time):
      do { try follower?.journalHas(body, numbered: mark.number, at: time) } catch {
        return notify(.unreadable(entry: mark.number, error))
      }
      if complaint.take() != nil { notify(.info("NATS is within reach")) }
    case .interruption(let isUrgent): retry?.set(after: isUrgent ? .zero : Self.retryDelay)
    case .notice(let notice): notify(notice)
    }
  }

  /// Goes on with a result, unless it has failed or a later attempt has begun.
  private func step<Value>(_ next: @escaping (Value) -> Void) -> (Result<Value, NATSError>) -> Void
  {
    { [self, current = attempt] result in
      guard attempt == current else { return }
      do throws(NATSError) { next(try result.get()) } catch { loseTouch(error) }
    }
  }

  private func loseTouch(_ error: NATSError) {
    stopReading()
    guard !error.isFinal else {
      return notify(.refusal("NATS at \(servers) cannot be used: \(error)"))
    }
    if complaint != error.description {
      notify(.warning("NATS at \(servers) is out of reach for now: \(error)"))
    }
    complaint = error.description
    follower?.journalIsOutOfReach(because: StoreError(error))
    retry?.set(after: Self.retryDelay)
  }

  private func stopReading() {
    attempt += 1
    retry?.cancel()
    opened?.reader.stop()
  }
}
