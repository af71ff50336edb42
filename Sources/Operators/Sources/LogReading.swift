import Core
import Streams

/// A running source that reads a log: a subject's, or a shared pipeline's.
final class LogReading: Operator {
  private let reader: any SubjectReader
  private let item: (Publication) -> Item

  init(_ reader: any SubjectReader, item: @escaping (Publication) -> Item) {
    self.reader = reader
    self.item = item
  }

  deinit { reader.cancel() }

  func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    while let event = reader.next(demand: demand) {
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
    return .pending
  }
}

extension Item {
  init(_ publication: Publication) {
    self.init(
      Payload(minified: publication.bytes), age: Age(sequence: publication.sequence),
      hops: publication.hops)
  }
}
