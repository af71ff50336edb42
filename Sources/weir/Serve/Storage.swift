import Broker
import Core
import Log
import Reactor
import SQLiteStore

/// Which store `weir serve` uses.
struct Storage {
  struct Refusal: Error, CustomStringConvertible {
    let description: String
  }

  var folder: String?
  var isInMemory = false
  var sync = SQLiteStore.Sync.full

  private var path: String { folder ?? "weir-data" }

  func open(limits: Limits, logger: Logger) throws -> (any Store, Contents) {
    guard !isInMemory else {
      guard folder == nil else {
        throw UsageError(
          "--memory stores nothing, so --data would do nothing. Give one of the two.")
      }
      return (MemoryStore(), Contents())
    }
    var options = SQLiteStore.Options()
    options.sync = sync
    options.limit = limits.disk
    return try SQLiteStore.open(
      at: path, options: options, writing: startBackgroundLoop(), reading: startBackgroundLoop(),
      log: { logger.log($1 ? .error : .info, $0) })
  }

  func refusal(because error: RestoreError) -> Refusal {
    Refusal(
      description: "the store in \(path) cannot be used: \(error) Give a valid definition with "
        + "--load, or start Weir with the release and the limits that it had before.")
  }
}
