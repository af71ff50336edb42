import Access
import Core
import HTTP

/// A path, who may use it, and its handler for each method.
struct Route: Sendable {
  typealias Handler = @Sendable (API) -> (Request) throws -> Void

  enum Audience: Equatable {
    case admin
    /// The admin, who is served even over the limit on connections, when it matters most.
    case monitors
    /// Whoever has this right on the name in the path.
    case holders(of: Right)
    /// The handler requires the rights.
    case asTheQuerySays
    /// Needs no token.
    case anyone
    /// Needs no token, and may be linked to from any site.
    case visitors

    var needsNoToken: Bool { self == .anyone || self == .visitors }
  }

  let path: String
  /// For each method that does not have one of its own.
  let audience: Audience
  private let prefix: [UInt8]
  /// What follows the name, or `nil` if the path has none.
  private let suffix: [UInt8]?
  private(set) var handlers: [(method: Method, handler: Handler, audience: Audience)] = []

  init(_ path: String, for audience: Audience = .admin) {
    let parts = path.utf8.split(separator: UInt8(ascii: "*"), omittingEmptySubsequences: false)
    prefix = Array(parts[0])
    suffix = parts.count > 1 ? Array(parts[1]) : nil
    (self.path, self.audience) = (path, audience)
  }

  func get(_ handler: @escaping Handler) -> Self { on(.get, handler).on(.head, handler) }
  func get(always response: @autoclosure @escaping @Sendable () -> Response) -> Self {
    get { _ in { $0.respond(response()) } }
  }
  func post(_ handler: @escaping Handler, for audience: Audience? = nil) -> Self {
    on(.post, handler, for: audience)
  }
  func put(_ handler: @escaping Handler) -> Self { on(.put, handler) }
  func delete(_ handler: @escaping Handler) -> Self { on(.delete, handler) }

  var allowedMethods: String {
    (handlers.map(\.method) + [.options]).map(\.rawValue).joined(separator: ", ")
  }

  func handler(for method: Method) -> (handler: Handler, audience: Audience)? {
    handlers.first { $0.method == method }.map { ($0.handler, $0.audience) }
  }

  /// The route of a path, and the part of the path that its `*` stands for.
  static func match(_ path: ArraySlice<UInt8>) -> (route: Route, name: ArraySlice<UInt8>)? {
    for route in all where route.isPrefix(of: path.span) {
      let rest = path.dropFirst(route.prefix.count)
      let name = rest.prefix { route.suffix != nil && $0 != UInt8(ascii: "/") }
      if rest.dropFirst(name.count).elementsEqual(route.suffix ?? []) { return (route, name) }
    }
    return nil
  }

  private func isPrefix(of path: Span<UInt8>) -> Bool {
    let prefix = prefix.span
    return path.count >= prefix.count && prefix.indices.allSatisfy { prefix[$0] == path[$0] }
  }

  private func on(_ method: Method, _ handler: @escaping Handler, for own: Audience? = nil) -> Self
  {
    var route = self
    route.handlers.append((method, handler, own ?? audience))
    return route
  }
}
