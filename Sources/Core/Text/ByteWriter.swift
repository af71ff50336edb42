/// Writes into room that has been made beforehand, and so needs none of an array's checks.
///
/// It is valid only within `append(atMost:)`. `count` never exceeds the buffer's: asking for too
/// little room is a mistake of the program, and traps.
@usableFromInline
package struct ByteWriter {
  /// The most that a number takes, in a radix of ten or more.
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

  /// Writes again what it has written at these offsets.
  @inlinable @inline(__always)
  package mutating func `repeat`(_ written: Range<Int>) {
    precondition(written.lowerBound >= 0 && written.upperBound <= count)
    claim(written.count).copyMemory(from: UnsafeRawBufferPointer(rebasing: buffer[written]))
  }

  /// In lower case, padded with zeros to `width`. Inlined, so that the division is by a constant.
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
