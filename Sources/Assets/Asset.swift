/// A file of `Public`, built into the binary. A build plugin lists them in `all`.
package struct Asset: Sendable {
  /// The file's path within `Public`.
  package let path: String
  let text: StaticString

  package var bytes: [UInt8] { text.withUTF8Buffer(Array.init) }
}
