import Core

/// Why a flag cannot have a value, as a sentence.
struct Mistake: Error {
  let advice: String

  init(_ advice: String) { self.advice = advice }
}

/// A setting of a command, given as `--some-name` or as the variable `WEIR_SOME_NAME`.
struct Flag<Options> {
  let name: String
  /// What stands for its value in the help, or `nil` if it takes none.
  let placeholder: String?
  let help: String
  /// Whether a message may not show its value.
  var isSecret = false
  /// The heading under which it and the flags after it are listed.
  var heading: String?
  let apply: (inout Options, String) throws(Mistake) -> Void

  func under(_ heading: String) -> Self {
    var flag = self
    flag.heading = heading
    return flag
  }

  static func value<Value>(
    _ name: String, _ placeholder: String?, _ path: WritableKeyPath<Options, Value>, _ help: String,
    expecting expectation: String, parse: @escaping (String) -> Value?
  ) -> Self {
    Self(name: name, placeholder: placeholder, help: help) { options, text throws(Mistake) in
      guard let value = parse(text) else { throw Mistake("It must be \(expectation).") }
      options[keyPath: path] = value
    }
  }

  /// It may be given more than once, and with commas between its elements.
  static func list<Element>(
    _ name: String, _ placeholder: String, _ path: WritableKeyPath<Options, [Element]>,
    _ help: String, expecting expectation: String, parse: @escaping (String) -> Element?
  ) -> Self {
    Self(name: name, placeholder: placeholder, help: help) { options, text throws(Mistake) in
      let elements = text.split { $0 == "," || $0 == " " }.map { parse(String($0)) }
      guard !elements.isEmpty, elements.allSatisfy({ $0 != nil }) else {
        throw Mistake("It must be \(expectation).")
      }
      options[keyPath: path] += elements.compactMap(\.self)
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

  /// A size that is never small, so that a small number without a unit has surely lost it.
  static func capacity(
    _ name: String, _ path: WritableKeyPath<Options, Int>, atMost maximum: Int, _ help: String
  ) -> Self {
    let size = size(name, path, atMost: maximum, help)
    return Self(name: name, placeholder: size.placeholder, help: help) {
      options, text throws(Mistake) in
      if let number = Int(digits: text.utf8), (1..<1 << 16).contains(number) {
        throw Mistake("It needs a unit, as in \(number)MiB.")
      }
      try size.apply(&options, text)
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
    value(name, nil, path, help, expecting: "true or false") {
      ["true": true, "1": true, "false": false, "0": false][$0]
    }
  }

  /// For a setting that is `nil` until it is given. `value` would take a refusal for that `nil`.
  static func text(
    _ name: String, _ placeholder: String, _ path: WritableKeyPath<Options, String?>,
    _ help: String,
    expecting expectation: String, isSecret: Bool = false,
    allowing isAllowed: @escaping (UInt8) -> Bool = { _ in true }
  ) -> Self {
    Self(name: name, placeholder: placeholder, help: help, isSecret: isSecret) {
      options, text throws(Mistake) in
      guard !text.isEmpty, text.utf8.allSatisfy(isAllowed) else {
        throw Mistake("It must be \(expectation).")
      }
      options[keyPath: path] = text
    }
  }

  static func jwtSecret(_ path: WritableKeyPath<Options, String?>, _ help: String) -> Self {
    // A line break at the end comes from a file, and the backend's secret would not have it.
    text("jwt-secret", "SECRET", path, help, expecting: "text with no line break", isSecret: true) {
      $0 >= 32
    }
  }
}
