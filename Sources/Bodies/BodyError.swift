import Core
import JSON

/// Why a body is refused.
package struct BodyError: Error, Equatable {
  /// Decides the HTTP status and the code of the response.
  package enum Kind: Sendable {
    case invalidJSON, badRequest, wrongType, tooLarge, unsupportedMediaType, unsupportedCoding
  }

  package let kind: Kind
  /// Says where the body is wrong, why, and what to do about it.
  package var message: String {
    let place = line.map { "Line \($0)\(column.map { ", column \($0)" } ?? ""): " } ?? ""
    return place + reason
  }
  package private(set) var line: Int?
  package let column: Int?
  /// For a value of the wrong type, a JSON pointer to where it does not fit.
  package private(set) var path: String?
  /// For a value of the wrong type in a whole body, its place among the values.
  package private(set) var index: Int?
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

  /// A value that does not have its subject's type. Without an index it is a bad line of an upload.
  init(_ fault: ValueType.Fault, inValueAt index: Int? = nil) {
    self.init(
      index == nil ? .badRequest : .wrongType,
      "The value does not have the subject's type. \(fault.message)")
    path = fault.path
    self.index = index
  }

  /// This error with its line number in the whole body. It was found by reading that line alone.
  func placed(onLine line: Int) -> Self {
    var placed = self
    placed.line = line
    return placed
  }

  /// This error with the line on which its event begins. A column within the event's data would
  /// mislead, so it is dropped.
  func placed(inEventOnLine line: Int) -> Self {
    var placed = Self(kind, reason, line: line)
    placed.path = path
    return placed
  }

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
