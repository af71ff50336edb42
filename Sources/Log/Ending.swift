/// The last thing in a log.
package enum Ending: Hashable, Sendable {
  case finished
  /// The error is a JSON object with a string `code`.
  case failed(error: [UInt8])
  case deleted
}
