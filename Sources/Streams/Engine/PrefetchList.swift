import CPrefetch

/// The addresses of objects that are used together, so that the processor can fetch them all at once.
///
/// The stages of one group among thousands have left the cache by the group's next value. Each is
/// found through the one before, so without a list they would be waited for one after another.
///
/// The addresses are only hints, and are never read through. One that is out of date does no harm.
package struct PrefetchList {
  private static let lineSize: UInt = 64
  /// What precedes the elements of an array or the value in a box, at most.
  private static let headerSize: UInt = 32

  /// Each stands for two cache lines.
  private var addresses = InlineArray<12, UInt>(repeating: 0)
  private var count = 0

  package init() {}

  /// Adds the first fields of an object.
  package mutating func add(_ object: AnyObject) { add(UInt(bitPattern: ObjectIdentifier(object))) }

  /// Adds the first elements of an array.
  package mutating func add(elementsOf array: [some Any]) {
    add(array.withUnsafeBytes { UInt(bitPattern: $0.baseAddress) } &- Self.headerSize)
  }

  /// Adds the box that an existential keeps this value in.
  package mutating func add<Value>(boxOf value: inout Value) {
    let start = withUnsafeMutablePointer(to: &value) { UInt(bitPattern: $0) }
    let end = start + UInt(MemoryLayout<Value>.size)
    for address in stride(from: start - Self.headerSize, to: end, by: 2 * Int(Self.lineSize)) {
      add(address)
    }
  }

  /// It is mutating only because Swift would otherwise copy the list to call it.
  package mutating func prefetch() {
    for index in 0..<count {
      weir_prefetch(addresses[index])
      weir_prefetch(addresses[index] &+ Self.lineSize)
    }
  }

  private mutating func add(_ address: UInt) {
    guard count < addresses.count else { return }
    addresses[count] = address
    count += 1
  }
}
