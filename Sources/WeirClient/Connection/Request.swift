import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// A request to a route of the server.
struct Request: Sendable {
  enum Method: String {
    case get = "GET"
    case post = "POST"
  }

  var query: [String: String] = [:]
  var headers: [String: String] = [:]
  var body: Data?
  private let method: Method
  private let path: String

  /// The name is checked here, since one such as `a/finish` or `..` would lead to another route.
  init(_ method: Method, _ collection: String, _ name: String, _ action: String? = nil) throws {
    let isName = name.split(separator: ".", omittingEmptySubsequences: false).allSatisfy {
      !$0.isEmpty && $0.unicodeScalars.allSatisfy(CharacterSet.nameSegment.contains)
    }
    guard isName else { throw WeirError.invalidName(name) }
    self.method = method
    path = "/\(collection)/\(name)" + (action.map { "/\($0)" } ?? "")
  }

  func urlRequest(to server: URL, token: String?) throws -> URLRequest {
    guard var parts = URLComponents(url: server, resolvingAgainstBaseURL: true) else {
      throw URLError(.badURL)
    }
    if parts.percentEncodedPath.hasSuffix("/") { parts.percentEncodedPath.removeLast() }
    parts.percentEncodedPath += path
    // `queryItems` would leave a `+` as it is, which the server reads as a space.
    let pairs = query.map { "\($0.key.escaped)=\($0.value.escaped)" }
    parts.percentEncodedQuery = pairs.isEmpty ? nil : pairs.sorted().joined(separator: "&")
    guard let url = parts.url else { throw URLError(.badURL) }

    var request = URLRequest(url: url, cachePolicy: .reloadIgnoringLocalCacheData)
    request.httpMethod = method.rawValue
    request.httpBody = body
    request.allHTTPHeaderFields = headers
    if let token { request.setValue("Bearer \(token)", forHTTPHeaderField: "Authorization") }
    return request
  }
}

extension CharacterSet {
  fileprivate static let nameSegment = CharacterSet(
    charactersIn: "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-:@")
  fileprivate static let plainInQuery = nameSegment.union(["."])
}

extension String {
  fileprivate var escaped: String {
    addingPercentEncoding(withAllowedCharacters: .plainInQuery) ?? ""
  }
}
