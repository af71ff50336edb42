import Broker
import Cluster
import Core
import Glibc
import Log
import Operators
import Subjects

/// Reads the file of `--load`: at the start, and on each `SIGHUP`.
struct Loader {
  let file: JSONFile?
  let limits: Limits
  let logger: Logger

  func read() throws -> Definitions? { try file?.read(limits: limits, Definitions.init(file:)) }

  /// For the start of a single node, which it ends if the file is refused.
  func load(
    _ definitions: Definitions?, on mainPort: LoopBound<BrokerPort>,
    then done: @escaping @Sendable (BrokerPort) -> Void
  ) {
    mainPort.send { port in
      guard let file, let definitions else { return done(port) }
      port.editor.load(definitions) { error in
        guard let error else { return done(port) }
        endStart(because: file.refusal(error))
      }
    }
  }

  func reload(on mainPort: LoopBound<BrokerPort>) {
    guard let file else { return }
    let definitions: Definitions
    do {
      definitions = try file.read(limits: limits, Definitions.init(file:))
    } catch {
      return logger.log(.error, "nothing was loaded: \(error)")
    }
    mainPort.send { [logger] port in
      port.registrar.load(definitions) { result in
        switch result {
        case .success: logger.log(.info, "loaded \(file.path)")
        case .failure(.subject(.unavailable)) where port.broker.topology.isCluster:
          logger.log(.error, "\(file.path) may not have been loaded, since NATS is out of reach")
        case .failure(.subject(.unavailable)):
          logger.log(
            .error, "\(file.path) is not stored, and may not have been loaded, since storage fails")
        case .failure(let error): logger.log(.error, "nothing was loaded: \(file.refusal(error))")
        }
      }
    }
  }

  /// For the start of a cluster's node, which it ends if the file is refused.
  func load(
    _ definitions: Definitions, once replica: LoopBound<Replica>,
    on mainPort: LoopBound<BrokerPort>,
    then done: @escaping @Sendable () -> Void
  ) {
    guard let file else { return done() }
    let propose: @Sendable (BrokerPort) -> Void = { port in
      port.registrar.load(definitions) { result in
        switch result {
        case .success: done()
        case .failure(.subject(.unavailable)), .failure(.subject(.outdated)):
          load(definitions, once: replica, on: mainPort, then: done)
        case .failure(let error):
          endStart(because: file.refusal(error))
        }
      }
    }
    replica.send { $0.whenCaughtUp { mainPort.send(propose) } }
  }

  private func endStart(because error: UsageError) {
    logger.log(.error, "\(error)")
    _exit(2)
  }
}

extension JSONFile {
  fileprivate func refusal(_ error: BrokerError) -> UsageError {
    guard case .invalidDefinition(let error) = error else {
      return UsageError("\(path): \(error.reason)")
    }
    return refusal(error)
  }
}

extension BrokerError {
  /// Why definitions were not loaded.
  var reason: String {
    switch self {
    case .invalidDefinition(let error): error.message
    case .subject(.tooManySubjects): "That would be too many subjects. Raise --max-subjects."
    case .hasState(let conflict, let run): conflict.explanation(inRunOf: run)
    case .groupHasState(let name, let pointer):
      "The group \(name) cannot change \(pointer). Delete it first."
    case .tooManyGroups: "That would be too many groups. Raise --max-groups."
    case .inUse(let reader):
      "The group \(reader.group ?? reader) needs its pipeline to stay an always one."
    case .subject(.unavailable(let error)): "Storage failed: \(error.message)."
    default: "Other nodes kept changing the same definitions."
    }
  }
}
