/// Writes bytes into capacity that was reserved beforehand, which avoids an array's checks for
/// uniqueness and growth on each append.
///
/// A writer is valid only within the closure of `append(atMost:)`. `count` never exceeds the size
/// of the buffer: reserving too little is a programming error, and traps.
@usableFromInline
package struct ByteWriter {
  /// The most digits that a `UInt64` has in a radix of ten or more.
  @inlinable package static var maxNumberLength: Int { 20 }

  @usableFromInline let buffer: UnsafeMutableRawBufferPointer
  @usableFromInline package internal(set) var count = 0

  @inlinable init(in buffer: UnsafeMutableRawBufferPointer) { self.buffer = buffer }

  @inlinable @inline(__always)
  package mutating func write(_ byte: UInt8) { claim(1)[0] = byte }

  @inlinable @inline(__always)
  package mutating func write(_ bytes: Span<UInt8>) {
    bytes.withUnsafeBytes { claim($0.count).copyMemory(from: $0) }
  }

  @inlinable @inline(__always)
  package mutating func write(ascii text: StaticString) {
    let length = text.utf8CodeUnitCount
    claim(length).baseAddress.unsafelyUnwrapped.copyMemory(from: text.utf8Start, byteCount: length)
  }

  /// Appends a copy of the bytes that it has already written at these offsets.
  @inlinable @inline(__always)
  package mutating func `repeat`(_ written: Range<Int>) {
    precondition(written.lowerBound >= 0 && written.upperBound <= count)
    claim(written.count).copyMemory(from: UnsafeRawBufferPointer(rebasing: buffer[written]))
  }

  /// Writes a number in lower case, padded with zeros to `width`. It is inlined so that the
  /// division is by a constant.
  @inlinable @inline(__always)
  package mutating func write(number: UInt64, radix: UInt64 = 10, width: Int = 1) {
    var length = 1
    var bound = (partialValue: radix, overflow: false)
    while !bound.overflow, bound.partialValue <= number {
      length &+= 1
      bound = bound.partialValue.multipliedReportingOverflow(by: radix)
    }
    let digits = claim(max(length, width))
    var rest = number
    var index = digits.count
    repeat {
      let digit = UInt8(truncatingIfNeeded: rest % radix)
      rest /= radix
      index &-= 1
      digits[index] = digit &+ (digit < 10 ? UInt8(ascii: "0") : UInt8(ascii: "a") - 10)
    } while index > 0
  }

  /// Writes the lowest bytes of a word, lowest first. There must be room for all eight.
  @inlinable @inline(__always)
  mutating func write(_ length: Int, bytesOf word: UInt64) {
    precondition(length <= 8)
    claim(8).storeBytes(of: word.littleEndian, as: UInt64.self)
    count &-= 8 &- length
  }

  /// Advances by `length` bytes, and returns them for the caller to fill.
  @inlinable @inline(__always)
  mutating func claim(_ length: Int) -> UnsafeMutableRawBufferPointer {
    precondition(length <= buffer.count &- count)
    defer { count &+= length }
    return UnsafeMutableRawBufferPointer(
      start: buffer.baseAddress.unsafelyUnwrapped + count, count: length)
  }
}

extension [UInt8] {
  @inlinable @inline(__always)
  package mutating func append(span: Span<UInt8>) { append(atMost: span.count) { $0.write(span) } }

  /// Reserves `length` bytes, and appends as many of them as `write` writes.
  @inlinable @inline(__always)
  package mutating func append(atMost length: Int, _ write: (inout ByteWriter) -> Void) {
    append(addingCapacity: Swift.max(1, length)) { span in
      span.withUnsafeMutableBufferPointer { buffer, count in
        var writer = ByteWriter(in: UnsafeMutableRawBufferPointer(buffer))
        write(&writer)
        count = writer.count
      }
    }
  }
}
