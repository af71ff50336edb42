import Core
import HTTP

/// How the end of a request's body is found.
enum BodyFraming {
  case length(Int)
  case chunked
}

/// Takes a request's body out of its framing, piece by piece, and keeps none of it.
struct BodyDecoder {
  enum Step: Equatable {
    case piece(ArraySlice<UInt8>)
    case end
  }

  private enum State: Equatable {
    /// A body of known length. Every body ends in this state, with nothing remaining.
    case counted(remaining: Int)
    case chunkSize
    case chunk(remaining: Int)
    case chunkEnd
    case trailers(limit: Int)
  }

  /// The limit on a chunk's size line with its extensions, and on all trailers together.
  private static let maxFramingLength = 8 << 10

  private var state: State

  init(_ framing: BodyFraming) {
    state =
      if case .length(let length) = framing { .counted(remaining: length) } else { .chunkSize }
  }

  /// Whether all of the body has been taken from the input.
  var isAtEnd: Bool { if case .counted(remaining: 0) = state { true } else { false } }

  /// Returns `nil` until more input arrives.
  mutating func decode(_ input: inout InputBuffer) throws(HTTPError) -> Step? {
    while true {
      switch state {
      case .counted(remaining: 0):
        return .end
      case .counted(let remaining):
        guard !input.isEmpty else { return nil }
        let piece = input.take(upTo: remaining)
        state = .counted(remaining: remaining - piece.count)
        return .piece(piece)
      case .chunk(let remaining):
        guard !input.isEmpty else { return nil }
        let piece = input.take(upTo: remaining)
        state = piece.count == remaining ? .chunkEnd : .chunk(remaining: remaining - piece.count)
        return .piece(piece)
      case .chunkSize:
        guard let line = try Self.line(from: &input, limit: Self.maxFramingLength) else {
          return nil
        }
        let size = try Self.size(on: line)
        state = size > 0 ? .chunk(remaining: size) : .trailers(limit: Self.maxFramingLength)
      case .chunkEnd:
        guard [.cr, .lf].starts(with: input.unread.prefix(2)) else {
          throw .malformed("a chunk is longer than its stated size")
        }
        guard input.count >= 2 else { return nil }
        input.skip(2)
        state = .chunkSize
      case .trailers(let limit):
        guard let line = try Self.line(from: &input, limit: limit) else { return nil }
        state =
          line.isEmpty ? .counted(remaining: 0) : .trailers(limit: limit - line.count - 2)
      }
    }
  }

  /// Takes one line off the input and returns it without its CRLF, or `nil` if it is incomplete.
  private static func line(from input: inout InputBuffer, limit: Int) throws(HTTPError)
    -> ArraySlice<UInt8>?
  {
    let window = input.unread.prefix(limit)
    guard let end = window.firstIndex(of: .lf) else {
      guard window.count < limit else {
        throw .malformed("a chunk's size line or the trailers are too long")
      }
      return nil
    }
    let line = input.take(upTo: end + 1 - window.startIndex).dropLast()
    guard line.last == .cr, line.dropLast().allSatisfy(\.isFieldContent) else {
      throw .malformed("a line between chunks does not end with CRLF")
    }
    return line.dropLast()
  }

  private static func size(on line: ArraySlice<UInt8>) throws(HTTPError) -> Int {
    let digits = line.prefix { $0 != UInt8(ascii: ";") && !$0.isBlank }
    let rest = line.dropFirst(digits.count).trimmed
    guard digits.allSatisfy({ $0.hexValue != nil }),
      rest.isEmpty || rest.first == UInt8(ascii: ";"),
      let size = Int(String(utf8: digits), radix: 16)
    else {
      throw .malformed(
        "the chunk size \(String(utf8: line).quoted) is not a hexadecimal number of bytes")
    }
    return size
  }
}
