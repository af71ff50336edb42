import Broker
import Core
import Glibc
import Operators
import Subjects

/// Reads the file of `--load`: at the start, and on each `SIGHUP`.
struct Loader {
  let file: JSONFile?
  let limits: Limits
  let logger: Logger

  func read() throws -> Definitions? { try file?.read(limits: limits, Definitions.init(file:)) }

  /// The port's loop must not be running yet.
  func load(_ definitions: Definitions?, on port: BrokerPort) throws {
    guard let file, let definitions else { return }
    do { try port.load(definitions) {} } catch { throw file.refusal(error) }
  }

  func reload(on keeper: LoopBound<BrokerPort>) {
    guard let file else { return logger.log(.warning, "SIGHUP does nothing without --load") }
    let definitions: Definitions
    do {
      definitions = try file.read(limits: limits, Definitions.init(file:))
    } catch {
      return logger.log(.error, "nothing was loaded: \(error)")
    }
    keeper.send { [logger] port in
      port.registrar.load(definitions) { result in
        switch result {
        case .success: logger.log(.info, "loaded \(file.path)")
        case .failure(.subject(.unavailable)) where port.subjects.isClustered:
          logger.log(.error, "\(file.path) may not have been loaded, since NATS is out of reach")
        case .failure(.subject(.unavailable)):
          logger.log(.info, "loaded \(file.path), which is not stored yet")
        case .failure(let error): logger.log(.error, "nothing was loaded: \(file.refusal(error))")
        }
      }
    }
  }

  /// For the start of a cluster's node, which it ends if the file is refused.
  func load(
    _ definitions: Definitions, once replica: LoopBound<Replica>, on keeper: LoopBound<BrokerPort>,
    then done: @escaping @Sendable () -> Void
  ) {
    guard let file else { return done() }
    let propose: @Sendable (BrokerPort) -> Void = { port in
      port.registrar.load(definitions) { result in
        switch result {
        case .success: done()
        case .failure(.subject(.unavailable)), .failure(.subject(.outdated)):
          load(definitions, once: replica, on: keeper, then: done)
        case .failure(let error):
          logger.log(.error, "\(file.refusal(error))")
          _exit(2)
        }
      }
    }
    replica.send { $0.whenInTouch { keeper.send(propose) } }
  }
}

extension JSONFile {
  fileprivate func refusal(_ error: BrokerError) -> UsageError {
    switch error {
    case .invalidDefinition(let error): refusal(error)
    case .subject(.tooManySubjects):
      UsageError("\(path): That would be too many subjects. Raise --max-subjects.")
    default: UsageError("\(path): Other nodes kept changing the same definitions.")
    }
  }
}
