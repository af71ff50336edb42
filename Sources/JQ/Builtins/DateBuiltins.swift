import Core
import JSON

/// The builtins for dates. Local time is UTC, so that a program gives the same results everywhere.
enum DateBuiltins {
  static let all: [Builtin] =
    [
      breakingDown("gmtime"),
      breakingDown("localtime"),
      Builtin("mktime") { input, _ throws(Fault) in try seconds(of: input) },
      formatting("strftime", zoneName: "GMT"),
      formatting("strflocaltime", zoneName: "UTC"),
      Builtin("strptime", parse),
    ]
    + ["todate", "todateiso8601"].map { name in
      Builtin(name) { input, meter throws(Fault) in
        try format(input, as: .string(iso8601), name: "strftime", zoneName: "GMT", meter)
      }
    }
    + ["fromdate", "fromdateiso8601"].map { name in Builtin(name, parseRFC3339) }
    // From before jq 1.5. The first argument names a unit, and is ignored.
    + [("dateadd", Operation.add), ("datesub", .subtract)].map { name, operation in
      Builtin(name, arity: 2) { Node(Binary(operation: operation, left: .identity, right: $0[1])) }
    }

  private static let iso8601 = "%Y-%m-%dT%H:%M:%SZ"

  private static func breakingDown(_ name: String) -> Builtin {
    Builtin(name) { input, meter throws(Fault) in
      guard let number = input.number else { throw Fault("\(name)() requires numeric inputs") }
      let time = try time(at: number.truncated)
      var fields = time.fields
      fields[5] = JSON(Double(time.second) + (number.double - number.double.rounded(.down)))
      return try meter.array(fields)
    }
  }

  private static func time(at seconds: Int?) throws(Fault) -> BrokenDownTime {
    guard let time = seconds.flatMap(BrokenDownTime.init) else {
      throw Fault("error converting number of seconds since epoch to datetime")
    }
    return time
  }

  private static func seconds(of input: JSON) throws(Fault) -> JSON {
    guard let fields = input.array else { throw Fault("mktime requires array inputs") }
    guard let time = BrokenDownTime(fields: fields) else {
      throw Fault("mktime requires parsed datetime inputs")
    }
    guard let seconds = time.seconds else { throw Fault("invalid gmtime representation") }
    return JSON(seconds)
  }

  private static func formatting(_ name: String, zoneName: String) -> Builtin {
    Builtin(name) { input, layout, meter throws(Fault) in
      try format(input, as: layout, name: name, zoneName: zoneName, meter)
    }
  }

  private static func format(
    _ input: JSON, as layout: JSON, name: String, zoneName: String, _ meter: Meter
  ) throws(Fault) -> JSON {
    let given = input.array.flatMap(BrokenDownTime.init(fields:))
    guard given != nil || input.number != nil else {
      throw Fault("\(name)/1 requires parsed datetime inputs")
    }
    let time = try time(at: given?.seconds ?? input.number?.truncated)
    guard let layout = layout.string else { throw Fault("\(name)/1 requires a string format") }
    let writer = DateWriter(time: time, zoneName: zoneName, meter: meter)
    return .string(String(utf8: try writer.text(format: Array(layout.utf8))))
  }

  private static func parse(_ input: JSON, _ layout: JSON, _ meter: Meter) throws(Fault) -> JSON {
    guard let text = input.string, let layout = layout.string else {
      throw Fault("strptime/1 requires string inputs and arguments")
    }
    let (time, rest) = try read(text, as: layout, meter)
    var fields = time.fields
    if !rest.isEmpty { fields.append(try meter.string(rest)) }
    try meter.build(elements: fields.count)
    return .array(fields)
  }

  private static func parseRFC3339(_ input: JSON, _ meter: Meter) throws(Fault) -> JSON {
    guard let text = input.string else {
      throw Fault("strptime/1 requires string inputs and arguments")
    }
    try meter.spend(steps: 8)
    var bytes = try meter.bytes(of: text)[...]
    // As in jq, a date may keep the line break that it came with.
    while bytes.last?.isSpace == true { bytes.removeLast() }
    let trailingText = "is followed by other text"
    let impossible = "does not exist"
    func refusal(_ problem: String) -> Fault { Fault("date \(text.quoted) \(problem)") }

    do {
      let moment = try Timestamp(parsingRFC3339: bytes)
      let isWhole = moment.microseconds.isMultiple(of: 1_000_000)
      return isWhole ? JSON(moment.microseconds / 1_000_000) : JSON(moment.seconds)
    } catch {
      switch error {
      case .trailingText: throw refusal(trailingText)
      case .impossible: throw refusal(impossible)
      case .malformed: break
      }
    }

    // jq's own format also takes fields that lack their leading zeros, or have spaces before them.
    let (time, rest) = try read(text, as: iso8601, meter)
    guard rest.allSatisfy(\.isSpace) else { throw refusal(trailingText) }
    guard time.exists, let seconds = time.seconds else { throw refusal(impossible) }
    return JSON(seconds)
  }

  private static func read(
    _ text: String, as layout: String, _ meter: Meter
  ) throws(Fault) -> (time: BrokenDownTime, rest: ArraySlice<UInt8>) {
    let bytes = ArraySlice(text.utf8)
    guard let result = try DateReader.read(bytes, format: ArraySlice(layout.utf8), meter) else {
      try meter.build(bytes: text.utf8.count + layout.utf8.count)
      throw Fault("date \"\(text)\" does not match format \"\(layout)\"")
    }
    return result
  }
}

// jq holds a broken-down time as an array of numbers.
extension BrokenDownTime {
  /// Reads jq's array, in which trailing fields may be missing. Fails if one is NaN or not a
  /// number.
  fileprivate init?(fields: [JSON]) {
    self.init()
    for (position, field) in fields.prefix(8).enumerated() {
      guard let value = field.number?.truncated else { return nil }
      switch position {
      case 0: year = value
      case 1: month = value
      case 2: day = value
      case 3: hour = value
      case 4: minute = value
      case 5: second = value
      default: break
      }
    }
  }

  fileprivate var fields: [JSON] {
    [year, month, day, hour, minute, second, weekday, dayOfYear].map { JSON($0) }
  }
}
