import Broker
import Core
import Log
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
      do throws(DefinitionError) {
        try port.load(definitions) {
          port.subjects.save { error in
            logger.log(
              .info, "loaded \(file.path)\(error == nil ? "" : ", which is not stored yet")")
          }
        }
      } catch {
        logger.log(.error, "nothing was loaded: \(file.refusal(error))")
      }
    }
  }
}
