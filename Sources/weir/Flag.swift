import Core

/// A setting of a command, given as `--some-name` or as the variable `WEIR_SOME_NAME`.
struct Flag<Options> {
  let name: String
  /// What stands for its value in the help, or `nil` if it takes none.
  let placeholder: String?
  let help: String
  /// What a value must be, for an error message.
  let expectation: String
  /// Returns `false` for a value that it cannot read.
  let apply: (inout Options, String) -> Bool

  static func value<Value>(
    _ name: String, _ placeholder: String, _ path: WritableKeyPath<Options, Value>, _ help: String,
    expecting expectation: String, parse: @escaping (String) -> Value?
  ) -> Self {
    Self(name: name, placeholder: placeholder, help: help, expectation: expectation) {
      options, text in
      guard let value = parse(text) else { return false }
      options[keyPath: path] = value
      return true
    }
  }

  static func number(
    _ name: String, _ path: WritableKeyPath<Options, Int>, in range: ClosedRange<Int> = 1...1 << 40,
    _ help: String
  ) -> Self {
    let expectation = "a whole number from \(range.lowerBound) to \(range.upperBound)"
    return value(name, "N", path, help, expecting: expectation) { text in
      Int(digits: text.utf8).flatMap { range.contains($0) ? $0 : nil }
    }
  }

  static func size(
    _ name: String, _ path: WritableKeyPath<Options, Int>, atMost maximum: Int = 1 << 30,
    _ help: String
  ) -> Self {
    let expectation = "a size such as 64KiB or 1MiB, up to \(maximum.byteSizeDescription)"
    return value(name, "SIZE", path, help, expecting: expectation) { text in
      Int(byteSize: text).flatMap { (1...maximum).contains($0) ? $0 : nil }
    }
  }

  static func duration(
    _ name: String, _ path: WritableKeyPath<Options, Interval>, atLeast minimum: Interval,
    _ help: String
  ) -> Self {
    value(name, "TIME", path, help, expecting: "\(Interval.syntax), at least \(minimum)") { text in
      Interval(text).flatMap { $0 >= minimum ? $0 : nil }
    }
  }

  static func toggle(_ name: String, _ path: WritableKeyPath<Options, Bool>, _ help: String) -> Self
  {
    Self(name: name, placeholder: nil, help: help, expectation: "true or false") { options, text in
      guard let value = ["true": true, "1": true, "false": false, "0": false][text] else {
        return false
      }
      options[keyPath: path] = value
      return true
    }
  }
}
