import Core

/// A `%` and what follows it in the format of `strftime` or `strptime`, as the GNU C library has it.
struct DateDirective {
  /// The last of the flags `-`, `_` and `0`.
  private(set) var padding: Unicode.Scalar?
  private(set) var isUppercase = false
  /// At most 1,000, so that output stays in proportion to the format.
  private(set) var width = 0
  let letter: Unicode.Scalar

  /// Reads what follows the `%`.
  init?(reading format: inout ArraySlice<UInt8>) {
    while let byte = format.first, !byte.isLetter {
      switch Unicode.Scalar(byte) {
      case "-" where width == 0, "_" where width == 0, "0" where width == 0:
        padding = Unicode.Scalar(byte)
      case "^", "#": isUppercase = true
      case "0"..."9": width = min(width * 10 + Int(byte - UInt8(ascii: "0")), 1000)
      default:
        letter = Unicode.Scalar(format.removeFirst())
        return
      }
      format.removeFirst()
    }
    // These ask for a locale's other digits or eras, and there are none.
    if format.first == UInt8(ascii: "E") || format.first == UInt8(ascii: "O") {
      format.removeFirst()
    }
    guard let byte = format.popFirst() else { return nil }
    letter = Unicode.Scalar(byte)
  }

  var needsWeek: Bool { letter == "V" || letter == "G" || letter == "g" }

  /// The format that this is short for, if it is.
  var expansion: String? {
    switch letter {
    case "c": "%a %b %e %H:%M:%S %Y"
    case "D", "x": "%m/%d/%y"
    case "F": "%Y-%m-%d"
    case "r": "%I:%M:%S %p"
    case "R": "%H:%M"
    case "T", "X": "%H:%M:%S"
    default: nil
    }
  }
}
