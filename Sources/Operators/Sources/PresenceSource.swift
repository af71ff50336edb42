import Core
import JSON
import Signals
import Streams

struct PresenceSource: Source {
  static let entry = Entry(
    "presence", takes: .value(name),
    summary:
      #"Emits `{"join":SUB}` for each user who is present at a subject, and then joins and "#
      + #"`{"leave":SUB}` as they happen. In a simulation nobody is present."#,
    example: Example(
      ["presence": "room"], emits: "", with: ["subjects": ["room": ["presence": true]]]))

  private static let name = Member("name", .subjectName)

  private let subject: Computed<Name>

  init(_ operands: Operands) throws(DefinitionError) { subject = try operands.read(Self.name) }

  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
    Running(subject: try subject.value(in: scope), order: context.order)
  }

  /// It remembers whom it has reported as present. After a restart it tells what has changed since, so
  /// the stages after it never count a user twice, or keep one who has gone.
  private final class Running: Operator {
    private static let footprintOfUser = 64

    private let subject: Name
    private var order: EventOrder
    private var reader: (any PresenceReader)?
    private var reported: Set<UserID> = []
    private(set) var footprint = 0

    init(subject: Name, order: EventOrder) {
      self.subject = subject
      self.order = order
    }

    deinit { reader?.cancel() }

    var holdsState: Bool { false }

    func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      let reader = reader ?? open(in: context)
      if demand, context.mustWaitForMemory() { return .pending }
      let event: PresenceEvent?
      do { event = try reader.next(limit: demand ? 1 : 0).first } catch {
        throw .failed(error, order)
      }
      guard let event else { return .pending }
      note(event)
      return .value(Item(Payload(checked: event.json), order: order, time: context.date))
    }

    func transfer(_ archive: Archive, in context: Context) {
      var users = reported.map(\.description)
      archive.transfer(&users)
      archive.transfer(&order)
      guard archive.isRestoring else { return }
      for user in users.compactMap(UserID.init) { note(.join(user)) }
    }

    private func open(in context: Context) -> any PresenceReader {
      let opened = context.environment.watchPresence(of: subject, knowing: reported) {
        [weak self] in self?.order = context.wakeForExternalEvent()
      }
      reader = opened
      return opened
    }

    private func note(_ event: PresenceEvent) {
      switch event {
      case .join(let user):
        reported.insert(user)
        footprint += Self.footprintOfUser + user.utf8.count
      case .leave(let user):
        reported.remove(user)
        footprint -= Self.footprintOfUser + user.utf8.count
      }
    }
  }
}
