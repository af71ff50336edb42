import Core
import Streams

/// A running source that reads a log: a subject's, or a shared pipeline's.
final class LogReading: Operator {
  typealias Open = (_ resume: String?, _ wake: @escaping () -> Void) throws(StreamError) ->
    any SubjectReader

  private let open: Open
  private let item: (Publication) -> Item
  private var reader: (any SubjectReader)?
  /// Why the log could not be opened again at a restore.
  private var failure: StreamError?
  /// Set while the run waits for this reader's values to come back from disk.
  private var resume: (() -> Void)?

  init(
    in context: Context, item: @escaping (Publication) -> Item, open: @escaping Open
  ) throws(StreamError) {
    self.open = open
    self.item = item
    if !context.isRestoring { reader = try open(nil, wake(context)) }
  }

  deinit {
    reader?.cancel()
    resume?()
  }

  func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    if let failure { throw .failed(failure, context.age) }
    while let event = reader?.next(demand: demand) {
      switch event {
      case .value(let publication):
        context.meter.spend(bytes: publication.bytes.count)
        return .value(item(publication))
      case .gap(let missed, let subject): context.report(.gap(missed: missed, subject: subject))
      case .reset(let reason): context.report(.reset(reason: reason))
      case .warning(let error): context.report(.warning(error))
      case .completed(.finished, let sequence): return .finished(Age(sequence: sequence))
      case .completed(.failure(let error), let sequence):
        throw .failed(error, Age(sequence: sequence))
      }
      try context.yieldIfExhausted()
    }
    guard demand, reader?.isLoading == true else { return .pending }
    resume = resume ?? context.suspend(publishing: false)
    throw .yield
  }

  func transfer(_ archive: Archive, in context: Context) {
    var bookmark = reader?.bookmark
    archive.transfer(&bookmark)
    archive.transfer(&failure)
    guard archive.isRestoring, let bookmark else { return }
    do { reader = try open(bookmark, wake(context)) } catch { failure = error }
  }

  private func wake(_ context: Context) -> () -> Void {
    { [weak self] in
      context.wake()
      self?.resume.take()?()
    }
  }
}

extension Item {
  init(_ publication: Publication) {
    self.init(
      Payload(minified: publication.bytes), age: Age(sequence: publication.sequence),
      hops: publication.hops)
  }
}
