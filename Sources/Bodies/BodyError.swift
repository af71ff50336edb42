import Core
import JSON

/// Why a body is refused.
package struct BodyError: Error, Equatable {
  package enum Kind: Sendable {
    case invalidJSON, badRequest, tooLarge, unsupportedMediaType, unsupportedCoding
  }

  package let kind: Kind
  /// Says where, why, and what to do.
  package var message: String {
    let place = line.map { "Line \($0)\(column.map { ", column \($0)" } ?? ""): " } ?? ""
    return place + reason
  }
  package private(set) var line: Int?
  package let column: Int?
  private let reason: String

  init(_ kind: Kind, _ reason: String, line: Int? = nil, column: Int? = nil) {
    self.kind = kind
    self.reason = reason
    self.line = line
    self.column = column
  }

  /// A bad request that points at `index`.
  init(_ reason: String, at index: Int, in text: ArraySlice<UInt8>) {
    let place = JSONSyntaxError(reason, at: index, in: text)
    self.init(.badRequest, reason, line: place.line, column: place.column)
  }

  init(_ error: JSONSyntaxError, advice: String? = nil) {
    let reason = advice.map { "\(error.message) \($0)" } ?? error.message
    self.init(.invalidJSON, reason, line: error.line, column: error.column)
  }

  /// This error, which was found in a line on its own, placed in the whole body.
  func placed(onLine line: Int) -> Self {
    var placed = self
    placed.line = line
    return placed
  }

  /// This error, which was found in an event's data, placed in the whole body.
  func placed(inEventOnLine line: Int) -> Self { Self(kind, reason, line: line) }

  static func bodyTooLarge(limit: Int, once step: String) -> Self {
    Self(
      .tooLarge,
      "Once \(step), the body is larger than the limit of \(limit.byteSizeDescription) for this request. Send less at a time."
    )
  }

  static func valueTooLarge(_ subject: String = "The value", limit: Int) -> Self {
    Self(
      .tooLarge,
      "\(subject) is larger than the limit of \(limit.byteSizeDescription). "
        + "Send smaller values, or raise --max-value.")
  }
}
