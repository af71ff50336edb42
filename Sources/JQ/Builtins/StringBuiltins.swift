import Core
import JSON

/// The builtins for strings. As in jq, a string is a sequence of code points, not of Swift's
/// `Character`s.
enum StringBuiltins {
  static let all: [Builtin] = [
    Builtin("utf8bytelength") { input, _ throws(Fault) in
      JSON(try input.requireString("only strings have UTF-8 byte length").utf8.count)
    },
    transform("ascii_downcase") { $0.map(\.lowercased) },
    transform("ascii_upcase") { $0.map { $0.isLetter ? $0 & ~0x20 : $0 } },
    Builtin("explode") { input, meter throws(Fault) in
      let scalars = try text(toExplode: input).unicodeScalars
      return try meter.array(scalars.lazy.map { JSON(Int($0.value)) })
    },
    Builtin("implode", implode),
    Builtin("ascii") { input, meter throws(Fault) in try implode([input], meter) },

    pair("startswith") { text, affix, _ in .bool(text.starts(with: affix)) },
    pair("endswith") { text, affix, _ in .bool(text.ends(with: affix)) },
    pair("ltrimstr", reportedAs: "startswith") { text, affix, meter throws(Fault) in
      try meter.string(text.without(prefix: affix))
    },
    pair("rtrimstr", reportedAs: "endswith") { text, affix, meter throws(Fault) in
      try meter.string(text.without(suffix: affix))
    },
    pair("trimstr", reportedAs: "startswith") { text, affix, meter throws(Fault) in
      try meter.string(text.without(prefix: affix).without(suffix: affix))
    },
    trim("trim", start: true, end: true),
    trim("ltrim", start: true, end: false),
    trim("rtrim", start: false, end: true),

    Builtin("split") { input, separator, meter throws(Fault) in
      guard let text = input.string, let separator = separator.string else {
        throw Fault("split input and separator must be strings")
      }
      return try meter.split(text, at: separator)
    },
    Builtin("join", join),
    Builtin("format") { input, name, meter throws(Fault) in
      guard let format = name.string.flatMap(Format.init) else {
        throw Fault("\(name.textExcerpt) is not a valid format")
      }
      return try format.apply(to: input, meter)
    },
  ]

  private static func transform(
    _ name: String, _ body: @escaping @Sendable ([UInt8]) -> [UInt8]
  ) -> Builtin {
    Builtin(name) { input, meter throws(Fault) in
      try meter.string(body(meter.bytes(of: text(toExplode: input))))
    }
  }

  private static func text(toExplode input: JSON) throws(Fault) -> String {
    guard let text = input.string else { throw Fault("explode input must be a string") }
    return text
  }

  /// A builtin of two strings. jq defines some in terms of another, whose name then appears in the
  /// error message, and `reportedAs` reproduces that.
  private static func pair(
    _ name: String, reportedAs basis: String? = nil,
    _ body: @escaping @Sendable (ArraySlice<UInt8>, [UInt8], Meter) throws(Fault) -> JSON
  ) -> Builtin {
    Builtin(name) { input, argument, meter throws(Fault) in
      guard let text = input.string, let argument = argument.string else {
        throw Fault("\(basis ?? name)() requires string inputs")
      }
      return try body(meter.bytes(of: text)[...], meter.bytes(of: argument), meter)
    }
  }

  private static func trim(_ name: String, start: Bool, end: Bool) -> Builtin {
    Builtin(name) { input, meter throws(Fault) in
      guard let text = input.string else { throw Fault("trim input must be a string") }
      try meter.spend(steps: text.utf8.count / 4)
      var rest = text.unicodeScalars[...]
      while start, rest.first?.properties.isWhitespace == true { rest.removeFirst() }
      while end, rest.last?.properties.isWhitespace == true { rest.removeLast() }
      return try meter.string(text.utf8[rest.startIndex..<rest.endIndex])
    }
  }

  private static func implode(_ input: JSON, _ meter: Meter) throws(Fault) -> JSON {
    guard input.array != nil else { throw Fault("implode input must be an array") }
    var text: [UInt8] = []
    for element in try input.children(meter) {
      guard let code = element.number?.truncated else {
        throw Fault(element, "can't be imploded, unicode codepoint needs to be numeric")
      }
      text += (UInt32(exactly: code).flatMap { Unicode.Scalar($0) } ?? "\u{fffd}").utf8
    }
    return try meter.string(text)
  }

  private static func join(_ input: JSON, _ separator: JSON, _ meter: Meter) throws(Fault) -> JSON {
    var joined: JSON = ""
    for (position, piece) in try input.children(meter).enumerated() {
      if position > 0 { try Arithmetic.add(separator, to: &joined, meter) }
      let needsText = piece.number != nil || piece.bool != nil
      try Arithmetic.add(needsText ? .string(meter.encode(piece)) : piece, to: &joined, meter)
    }
    return joined
  }
}

extension ArraySlice<UInt8> {
  fileprivate func ends(with affix: [UInt8]) -> Bool { suffix(affix.count).elementsEqual(affix) }

  fileprivate func without(prefix: [UInt8]) -> Self {
    starts(with: prefix) ? dropFirst(prefix.count) : self
  }

  fileprivate func without(suffix: [UInt8]) -> Self {
    ends(with: suffix) ? dropLast(suffix.count) : self
  }
}
