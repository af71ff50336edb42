import Core

/// A `%` and what follows it in the format of `strftime` or `strptime`.
///
/// glibc does the work of a directive. Weir picks each one out first, to charge for it, to limit its
/// width, and to find `%s`, for which glibc would use the server's time zone.
struct DateDirective {
  static let introducer = UInt8(ascii: "%")
  /// Keeps the output in proportion to the format.
  private static let maxWidth = 1000

  private let flags: ArraySlice<UInt8>
  /// 0 if none is given.
  let width: Int
  /// `E` or `O`, which ask for a locale's eras or digits.
  private let modifier: UInt8?
  /// Nil if the format ends too soon.
  var letter: Unicode.Scalar?

  /// Reads what follows the `%`.
  init(reading format: inout ArraySlice<UInt8>) {
    flags = format.prefix(while: "_-0^#".utf8.contains)
    format.removeFirst(flags.count)
    let digits = format.prefix(while: \.isDigit)
    format.removeFirst(digits.count)
    width = min(Int(digits: digits) ?? 0, Self.maxWidth)
    let next = format.first
    modifier = format.pop(oneOf: "EO") ? next : nil
    letter = format.popFirst().map { Unicode.Scalar($0) }
  }

  func write(to format: inout [UInt8]) {
    format.append(Self.introducer)
    format += flags
    if width > 0 { format.append(number: UInt64(width)) }
    if let modifier { format.append(modifier) }
    if let letter { format.append(UInt8(truncatingIfNeeded: letter.value)) }
  }
}
