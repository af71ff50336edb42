import Core
import Log
package import Subjects

/// Makes a `Recording` of a server's subjects. It subscribes to none of them and creates none.
///
/// It belongs to its port's loop, and lets other work in between pages.
package final class Recorder {
  /// Which values to record.
  package struct Request: Sendable {
    let patterns: [NamePattern]
    let start: ReadOptions.Start
  }

  package typealias Completion = (Result<Recording, any Error>) -> Void

  private static let valuesPerPage = 1000

  private let port: SubjectPort
  private let start: ReadOptions.Start
  private let completion: Completion
  private var recording: Recording
  /// The subjects that have yet to be read.
  private var names: [Name]

  package static func record(
    _ request: Request, from port: SubjectPort, then completion: @escaping Completion
  ) {
    Recorder(request, port: port, completion: completion).readNextSubject()
  }

  private init(_ request: Request, port: SubjectPort, completion: @escaping Completion) {
    self.port = port
    self.completion = completion
    start = request.start
    recording = Recording(takenAt: port.loop.date)
    names = Array(Set(request.patterns.flatMap(port.directory.names(matching:))))
  }

  /// An id is of one subject, but its place in the order of publishing holds for all.
  private var firstSequence: UInt64 {
    if case .after(let position) = start { position.sequence } else { 0 }
  }

  private func readNextSubject() {
    guard let name = names.popLast() else { return completion(.success(recording)) }
    if let status = port.directory.status(of: name) {
      recording.add(name, of: status.settings.kind)
    }
    read(name, from: start)
  }

  private func read(_ name: Name, from start: ReadOptions.Start) {
    port.history.values(of: name, from: start, limit: Self.valuesPerPage) { [self] result in
      do {
        let history = try result.get()
        guard let page = history.page else { return later { $0.readNextSubject() } }
        try recording.add(page, after: firstSequence, limits: port.hub.options.limits)
        let end = page.position(beforeRecordAt: page.records.count)
        later { history.hasMore ? $0.read(name, from: .after(end)) : $0.readNextSubject() }
      } catch Refusal.notFound {
        later { $0.readNextSubject() }
      } catch {
        completion(.failure(error))
      }
    }
  }

  private func later(_ step: @escaping (Recorder) -> Void) {
    Timer(on: port.loop) { step(self) }.set(after: .zero)
  }
}
