extension Array {
  /// Makes now the copy that the next change would make, and says whether there was one to make.
  package mutating func detach() -> Bool {
    let before = address
    return before != withUnsafeMutableBufferPointer { Int(bitPattern: $0.baseAddress) }
  }

  /// Only ever compared.
  var address: Int { withUnsafeBufferPointer { Int(bitPattern: $0.baseAddress) } }
}
