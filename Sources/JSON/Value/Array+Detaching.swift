extension Array {
  /// Makes the array's storage unique, and returns whether that took a copy. It lets a caller
  /// charge for the copy that copy-on-write would otherwise hide.
  package mutating func detach() -> Bool {
    let before = address
    return before != withUnsafeMutableBufferPointer { Int(bitPattern: $0.baseAddress) }
  }

  /// The address of the storage, which is only ever compared and never dereferenced.
  var address: Int { withUnsafeBufferPointer { Int(bitPattern: $0.baseAddress) } }
}
