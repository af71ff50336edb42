extension Array {
  /// Makes now the copy that the next change would make, and says whether there was one to make.
  package mutating func detach() -> Bool {
    // The addresses are only compared.
    let before = withUnsafeBufferPointer { Int(bitPattern: $0.baseAddress) }
    return before != withUnsafeMutableBufferPointer { Int(bitPattern: $0.baseAddress) }
  }
}
