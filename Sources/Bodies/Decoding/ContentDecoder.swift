/// Decompresses a body and converts it to UTF-8 as it arrives, in pieces that may be cut anywhere.
///
/// A small piece can decompress to a huge one, so the caller pulls the text in bounded parts.
package struct ContentDecoder {
  /// Whether it has returned all of the text.
  package private(set) var isAtEnd = false
  /// How many bytes it has returned, counted after decompressing and before converting to UTF-8.
  package private(set) var inflatedSize = 0

  private let inflater: Inflater?
  private var transcoder: Transcoder
  /// Input that needs no inflating.
  private var waiting = ArraySlice<UInt8>()
  private var hasInputEnded = false

  package init(_ encoding: BodyEncoding) {
    inflater = encoding.compression.map(Inflater.init)
    transcoder = Transcoder(declared: encoding.charset)
  }

  var charset: Charset { transcoder.charset }

  package mutating func append(_ piece: ArraySlice<UInt8>, isLast: Bool) {
    hasInputEnded = isLast
    if let inflater {
      inflater.append(piece)
    } else if waiting.isEmpty {
      waiting = piece
    } else {
      waiting += piece
    }
  }

  /// The next part of the text, or `nil` if it needs more input or is at its end.
  ///
  /// Bytes that are not in the body's charset come out as bytes that are not UTF-8.
  package mutating func next() throws(BodyError) -> ArraySlice<UInt8>? {
    if let bytes = try nextBytes() {
      inflatedSize += bytes.count
      return try transcoder.convert(bytes, isLast: false)
    }
    guard hasInputEnded, !isAtEnd else { return nil }
    try inflater?.finish()
    isAtEnd = true
    return try transcoder.convert([], isLast: true)
  }

  /// Makes a string of text that `next` returned. The error says where the first invalid byte is.
  package func string(from text: ArraySlice<UInt8>) throws(BodyError) -> String {
    try charset.checkForInvalidBytes(in: text)
    return try String(checking: text)
  }

  private mutating func nextBytes() throws(BodyError) -> ArraySlice<UInt8>? {
    if let inflater { return try inflater.next() }
    defer { waiting = [] }
    return waiting.isEmpty ? nil : waiting
  }
}
