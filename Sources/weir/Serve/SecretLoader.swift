import Broker
import Glibc
import Secrets

/// Keeps a server's secrets in line with their source: at the start, and on each `SIGHUP`.
struct SecretLoader: Sendable {
  let store: SecretStore
  private let source: SecretSource
  private let logger: Logger

  init(folder: String?, logger: Logger) throws(UsageError) {
    self.logger = logger
    source = SecretSource(folder: folder) { logger.log(.warning, $0) }
    store = SecretStore(try source.read())
  }

  /// Ends the start if a stored definition needs a secret that this server cannot give it.
  func requireSecrets(of broker: Broker) {
    var errors: Set<String> = []
    for use in broker.secretsInUse {
      do { try store.value(for: use) } catch { errors.insert(error.message) }
    }
    for message in errors.sorted() {
      logger.log(.error, "a stored definition needs a secret. \(message)")
    }
    if !errors.isEmpty { _exit(2) }
  }

  func reload(for broker: Broker) {
    guard let folder = source.folder else { return }
    do {
      for error in store.replaceValues(with: try source.read(), sparing: broker.secretsInUse) {
        logger.log(.error, "\(error.message) It is in use, so it stays as it was.")
      }
      logger.log(.info, "read the secrets in \(folder)")
    } catch {
      logger.log(.error, "the secrets stay as they were: \(error)")
    }
  }
}
