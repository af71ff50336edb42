import Core
import HTTP
import Log

/// A request's `If-Match` and `If-None-Match`, by which two editors of a definition avoid overwriting
/// each other. A definition's entity tag is made from its digest.
struct Preconditions {
  private let ifMatch: [String]?
  private let ifNoneMatch: [String]?

  init(of head: RequestHead) {
    ifMatch = head.list(header: "if-match").map(Self.entityTags)
    ifNoneMatch = head.list(header: "if-none-match").map(Self.entityTags)
  }

  /// The `ETag` header of a definition.
  static func headers(tagging digest: UInt64) -> Headers { ["ETag": entityTag(of: digest)] }

  /// Checks the headers against the digest of the current definition, which is `nil` if there is none.
  /// Returns the condition that must still hold when the change is committed.
  func check(against digest: @autoclosure () -> UInt64?) throws(Problem) -> DefinitionCondition? {
    guard ifMatch != nil || ifNoneMatch != nil else { return nil }
    guard let digest = digest() else {
      guard ifMatch == nil else { throw .preconditionFailed }
      return .absent
    }
    let tag = Self.entityTag(of: digest)
    if let ifMatch, !ifMatch.contains(where: ["*", tag].contains) { throw .preconditionFailed }
    if let ifNoneMatch, ifNoneMatch.contains(where: ["*", tag, "W/\(tag)"].contains) {
      throw .preconditionFailed
    }
    return ifMatch == ["*"] && ifNoneMatch == nil ? .present : .unchanged(digest: digest)
  }

  private static func entityTag(of digest: UInt64) -> String { "\"\(String(digest, radix: 36))\"" }

  private static func entityTags(in list: ArraySlice<UInt8>) -> [String] {
    list.split(separator: UInt8(ascii: ",")).map { String(utf8: $0.trimmed) }
  }
}
