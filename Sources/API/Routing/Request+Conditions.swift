import Core
import HTTP
import Log

/// `ETag`, `If-Match` and `If-None-Match`, by which two editors avoid overwriting each other.
extension Request {
  /// Checks the headers against the digest of a definition, which is `nil` if there is none.
  /// Returns what still has to hold when the change is made.
  func condition(given digest: @autoclosure () -> UInt64?) throws(Problem) -> DefinitionCondition? {
    let wanted = head.list(header: "if-match").map(Self.entityTags)
    let unwanted = head.list(header: "if-none-match").map(Self.entityTags)
    guard wanted != nil || unwanted != nil else { return nil }
    guard let digest = digest() else {
      guard wanted == nil else { throw .preconditionFailed }
      return .absent
    }
    let tag = Headers.entityTag(of: digest)
    guard wanted?.contains(where: ["*", tag].contains) != false,
      unwanted?.contains(where: ["*", tag, "W/\(tag)"].contains) != true
    else { throw .preconditionFailed }
    return wanted == ["*"] && unwanted == nil ? .present : .unchanged(digest: digest)
  }

  private static func entityTags(in list: ArraySlice<UInt8>) -> [String] {
    list.split(separator: UInt8(ascii: ",")).map { String(utf8: $0.trimmed) }
  }
}

extension Headers {
  init(taggingDefinition digest: UInt64) { self = ["ETag": Self.entityTag(of: digest)] }

  fileprivate static func entityTag(of digest: UInt64) -> String {
    "\"\(String(digest, radix: 36))\""
  }
}
