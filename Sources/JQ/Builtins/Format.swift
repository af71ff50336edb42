import Core
import JSON

/// A way to write a value as text: `@csv`, `@uri` and the rest.
enum Format: String, CaseIterable {
  case text, json, html, uri, urid, csv, tsv, sh, base64, base64d, base32, base32d

  var node: Node { .function { input, meter throws(Fault) in try apply(to: input, meter) } }

  func apply(to input: JSON, _ meter: Meter) throws(Fault) -> JSON {
    switch self {
    case .text: return .string(try meter.text(of: input))
    case .json: return .string(try meter.encode(input))
    case .html, .uri: return .string(try escape(meter.text(of: input), meter))
    case .csv: return try row(input.requireArray(notRow), separator: ",", quote: "\"", meter)
    case .tsv: return try row(input.requireArray(notRow), separator: "\t", quote: "", meter)
    case .sh: return try row(input.array ?? [input], separator: " ", quote: "'", meter)
    case .base64: return try meter.string(BaseEncoding.base64.encode(bytes(of: input, meter)))
    case .base32: return try meter.string(BaseEncoding.base32.encode(bytes(of: input, meter)))
    case .base64d: return try decode(input, from: .base64, meter)
    case .base32d: return try decode(input, from: .base32, meter)
    case .urid:
      let text = try bytes(of: input, meter)
      let bytes = text.percentDecoded()
      let escapes = text.count { $0 == UInt8(ascii: "%") }
      guard bytes.count == text.count - 2 * escapes, String(validating: bytes, as: UTF8.self) != nil
      else { throw Fault(input, "is not a valid uri encoding") }
      return try meter.string(bytes)
    }
  }

  private func bytes(of input: JSON, _ meter: Meter) throws(Fault) -> [UInt8] {
    try meter.bytes(of: meter.text(of: input))
  }

  private func decode(
    _ input: JSON, from encoding: BaseEncoding, _ meter: Meter
  ) throws(Fault) -> JSON {
    let text = try meter.text(of: input)
    let characters = try meter.bytes(of: text)[...]
    let name = rawValue.dropLast()
    switch Result(catching: { () throws(BaseEncoding.Flaw) in try encoding.decode(characters) }) {
    case .success(let bytes): return try meter.string(bytes)
    case .failure(.foreignCharacter): throw Fault(.string(text), "is not valid \(name) data")
    case .failure(.trailingCharacter): throw Fault(.string(text), "trailing \(name) byte found")
    }
  }

  private var notRow: String { "cannot be \(rawValue)-formatted, only array" }

  private func row(
    _ cells: [JSON], separator: String, quote: String, _ meter: Meter
  ) throws(Fault) -> JSON {
    var row = ""
    try meter.spend(steps: cells.count)
    for (position, cell) in cells.enumerated() {
      if position > 0 { try meter.append(separator, to: &row) }
      switch cell {
      case .string(let text): try meter.append(quote + escape(text, meter) + quote, to: &row)
      case .null where self != .sh: break
      case .null, .bool, .number: try meter.append(meter.encode(cell), to: &row)
      case .array, .object:
        throw Fault(
          cell, self == .sh ? "can not be escaped for shell" : "is not valid in a csv row")
      }
    }
    return .string(row)
  }

  private func escape(_ text: String, _ meter: Meter) throws(Fault) -> String {
    var escaped: [UInt8] = []
    for byte in try meter.bytes(of: text) {
      if let replacement = replacement(for: byte) {
        try meter.spend(steps: 1)
        escaped += replacement.utf8
      } else {
        escaped.append(byte)
      }
    }
    try meter.build(bytes: escaped.count)
    return String(utf8: escaped)
  }

  private func replacement(for byte: UInt8) -> String? {
    switch (self, Unicode.Scalar(byte)) {
    case (.html, "<"): "&lt;"
    case (.html, ">"): "&gt;"
    case (.html, "&"): "&amp;"
    case (.html, "'"): "&apos;"
    case (.html, "\""): "&quot;"
    case (.csv, "\""): "\"\""
    case (.tsv, "\\"): "\\\\"
    case (.tsv, "\t"): "\\t"
    case (.tsv, "\n"): "\\n"
    case (.tsv, "\r"): "\\r"
    case (.sh, "'"): "'\\''"
    case (.html, "\0"), (.csv, "\0"), (.tsv, "\0"), (.sh, "\0"): "\\0"
    case (.uri, "-"), (.uri, "_"), (.uri, "."), (.uri, "~"): nil
    case (.uri, _) where !byte.isLetter && !byte.isDigit:
      (byte < 16 ? "%0" : "%") + String(byte, radix: 16, uppercase: true)
    default: nil
    }
  }
}
