import Core
import JSON

extension ValueBatch {
  /// Adds the value that `write` appends, unless it is larger than `limit`.
  mutating func append(
    limit: Int, _ write: (inout [UInt8]) throws(BodyError) -> Void
  ) throws(BodyError) {
    try append { bytes throws(BodyError) in
      let start = bytes.count
      try write(&bytes)
      guard bytes.count - start <= limit else { throw .valueTooLarge(limit: limit) }
    }
  }

  /// Adds the text as a JSON string.
  mutating func append(text: ArraySlice<UInt8>, limit: Int) throws(BodyError) {
    // Escapes can make a text six times as long, so one that cannot fit is not even written.
    guard text.count <= limit else { throw .valueTooLarge(limit: limit) }
    let string = try String(checking: text)
    try append(limit: limit) { $0.append(jsonString: string) }
  }
}
