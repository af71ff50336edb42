/// A little ASCII that is written from its end, which is how the digits of a number come.
///
/// It is valid only within `appendBackwards`, and holds 128 bytes: no client's text may go in.
@usableFromInline
package struct BackwardText {
  @usableFromInline let buffer: UnsafeMutableBufferPointer<UInt8>
  @usableFromInline var start: Int

  @inlinable init(in buffer: UnsafeMutableBufferPointer<UInt8>) {
    (self.buffer, start) = (buffer, buffer.count)
  }

  @inlinable package mutating func prepend(_ byte: UInt8) {
    precondition(start > 0)
    start -= 1
    buffer[start] = byte
  }

  @inlinable @inline(__always)
  package mutating func prepend(ascii text: StaticString) {
    text.withUTF8Buffer { text in
      precondition(start >= text.count)
      start &-= text.count
      for index in 0..<text.count { buffer[start &+ index] = text[index] }
    }
  }

  /// In lower case, padded with zeros to `width`. Inlined, so that the division is by a constant.
  @inlinable @inline(__always)
  package mutating func prepend(number: UInt64, radix: UInt64 = 10, width: Int = 1) {
    // A local copy stays in registers, which `self` could not while bytes are being written.
    var text = self
    var rest = number
    let padded = start - width
    repeat {
      let digit = UInt8(truncatingIfNeeded: rest % radix)
      text.prepend(digit &+ (digit < 10 ? UInt8(ascii: "0") : UInt8(ascii: "a") - 10))
      rest /= radix
    } while rest > 0 || text.start > padded
    self = text
  }
}

extension [UInt8] {
  @inlinable @inline(__always)
  package mutating func appendBackwards(_ write: (inout BackwardText) -> Void) {
    withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 128) { buffer in
      var text = BackwardText(in: buffer)
      write(&text)
      append(contentsOf: UnsafeBufferPointer(rebasing: buffer[text.start...]))
    }
  }
}
