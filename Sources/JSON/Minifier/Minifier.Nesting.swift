extension Minifier {
  /// The open arrays and objects, as a stack of bits. It allocates only beyond 64 levels.
  struct Nesting {
    private(set) var depth = 0
    /// The lowest bit is the innermost level, and is set for an object.
    private var inner: UInt64 = 0
    private var outer: [Bool]?

    var isInObject: Bool { inner & 1 == 1 }

    @inline(always)
    mutating func enter(object isObject: Bool) {
      if depth >= UInt64.bitWidth {
        outer = outer ?? []
        outer?.append(inner >> 63 == 1)
      }
      inner = inner << 1 | (isObject ? 1 : 0)
      depth += 1
    }

    @inline(always)
    mutating func leave() {
      inner >>= 1
      depth -= 1
      if depth >= UInt64.bitWidth, outer?.removeLast() == true { inner |= 1 << 63 }
    }
  }
}
