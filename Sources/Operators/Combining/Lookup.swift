import Core
import JSON
import Signals
import Streams

struct Lookup: Stage {
  static let entry = Entry(
    "lookup", takes: .value(subject),
    summary: "Pairs each value with the newest value of the subject that it names, or with null.",
    example: Example(
      ["lookup": #""user.\(.)""#], given: #"user.ann: "Oslo" in: "ann" "bo""#,
      emits: #"["ann","Oslo"] ["bo",null]"#))

  private static let subject = Member("subjectBy", .expression)

  private let subject: Expression

  static var statefulness: Statefulness { .none }

  init(_ operands: Operands) throws(DefinitionError) { subject = try operands.read(Self.subject) }

  func subscribe(to upstream: Publisher, in scope: Scope, context: Context) -> any Operator {
    Running(context.subscribe(to: upstream, in: scope), subject: subject, scope: scope)
  }

  private final class Running: Operator {
    private let upstream: Input
    private let subject: Expression
    private let scope: Scope
    /// A value that has yet to be paired. It is kept here while the store is read.
    private var taken: Item?
    private var answer: Result<[UInt8]?, StreamError>?

    init(_ upstream: Input, subject: Expression, scope: Scope) {
      self.upstream = upstream
      self.subject = subject
      self.scope = scope
    }

    var footprint: Int { taken?.footprint ?? 0 }

    var holdsState: Bool { false }

    var valuesInTransit: ValuesInTransit { ValuesInTransit(inputs: taken.map { [$0] } ?? []) }

    func releaseInput() -> Item? { taken.take() }

    func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      while true {
        if demand, let result = try pairTaken(in: context) { return .value(result) }
        switch try upstream.poll(demand: demand) {
        case .value(let item): taken = item
        case .pending: return .pending
        case .finished(let order): return taken == nil ? .finished(order) : .pending
        }
      }
    }

    func transfer(_ archive: Archive, in context: Context) {
      archive.transfer(upstream)
      archive.transfer(&taken)
    }

    /// Returns `nil` if there is no value, or it is skipped.
    private func pairTaken(in context: Context) throws(Halt) -> Item? {
      guard var item = taken else { return nil }
      if answer == nil {
        try context.yieldIfExhausted()
        do { ask(for: try name(for: &item), in: context) } catch {
          return try skip(item, because: error, in: context)
        }
      }
      switch answer.take() {
      case nil: throw .yield
      case .failure(let error): throw .failed(error, item.order)
      case .success(let newest):
        let other = Payload(minified: newest ?? JSON.null.encoded)
        do { item.payload = try context.array(of: [item.payload, other]) } catch {
          return try skip(item, because: error, in: context)
        }
        taken = nil
        return item
      }
    }

    private func skip(_ item: Item, because rejection: Rejection, in context: Context) throws(Halt)
      -> Item?
    {
      try context.reject(item, as: rejection)
      taken = nil
      return nil
    }

    private func name(for item: inout Item) throws(Rejection) -> Name {
      scope.meter.spend(bytes: item.payload.size)
      guard let name = try subject.first(for: &item.payload, in: scope).string.flatMap(Name.init)
      else { throw .skip(subject.error("Expected a subject's name: \(Name.syntax).")) }
      return name
    }

    /// If the value is on disk, the whole run waits, so that the disk cannot reorder its events.
    private func ask(for name: Name, in context: Context) {
      var resume: (() -> Void)?
      context.environment.newestValue(of: name) { [weak self] answer in
        self?.answer = answer
        resume?()
      }
      if answer == nil { resume = context.suspend(publishing: false) }
    }
  }
}
