import Access
import Core
import HTTP

/// A path, who may use it, and its handler for each method.
final class Route: Sendable {
  /// An unapplied method of `API`.
  typealias Handler = @Sendable (API) -> (Request) throws -> Void

  /// What a route does for one method.
  final class Endpoint: Sendable {
    let method: Method
    let audience: Audience
    let serve: @Sendable (API, Request) throws -> Void

    init(
      _ method: Method, for audience: Audience,
      serve: @escaping @Sendable (API, Request) throws -> Void
    ) {
      (self.method, self.audience, self.serve) = (method, audience, serve)
    }

    /// A publish is judged where it lands in a cluster's journal, so it need not read anything first.
    var readsSharedState: Bool {
      switch audience {
      case .admin, .asTheQuerySays, .holders(of: .subscribe), .holders(of: .pipelines): true
      case .holders, .monitors, .anyone, .visitors: false
      }
    }
  }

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
  let endpoints: [Endpoint]

  init(_ path: String, for audience: Audience = .admin, endpoints: [Endpoint] = []) {
    let parts = path.utf8.split(separator: UInt8(ascii: "*"), omittingEmptySubsequences: false)
    prefix = Array(parts[0])
    suffix = parts.count > 1 ? Array(parts[1]) : nil
    (self.path, self.audience, self.endpoints) = (path, audience, endpoints)
  }

  func get(_ handler: @escaping Handler) -> Self { on(.get, handler).on(.head, handler) }
  func get(always response: @autoclosure @escaping @Sendable () -> Response) -> Self {
    get { _ in { $0.respond(response()) } }
  }
  @inline(__always)
  func post(_ handler: @escaping Handler, for audience: Audience? = nil) -> Self {
    on(.post, handler, for: audience)
  }
  func put(_ handler: @escaping Handler) -> Self { on(.put, handler) }
  func delete(_ handler: @escaping Handler) -> Self { on(.delete, handler) }

  var allowedMethods: String {
    (endpoints.map(\.method) + [.options]).map(\.rawValue).joined(separator: ", ")
  }

  func endpoint(for method: Method) -> Endpoint? { endpoints.first { $0.method == method } }

  /// The route of a path, and the indices of the part that its `*` stands for.
  static func match(_ path: ArraySlice<UInt8>) -> (route: Route, name: Range<Int>)? {
    let bytes = path.span
    for route in all where bytes.starts(with: route.prefix) {
      let start = route.prefix.count
      let end =
        route.suffix == nil
        ? start : bytes.firstIndex(of: UInt8(ascii: "/"), from: start) ?? bytes.count
      let (rest, suffix) = (bytes.count - end, route.suffix ?? [])
      guard rest == suffix.count, bytes.extracting(last: rest).starts(with: suffix) else {
        continue
      }
      return (route, path.startIndex + start..<path.startIndex + end)
    }
    return nil
  }

  /// Inlined, so that applying the method costs no closure.
  @inline(__always)
  private func on(_ method: Method, _ handler: @escaping Handler, for own: Audience? = nil) -> Self
  {
    let endpoint = Endpoint(method, for: own ?? audience) { try handler($0)($1) }
    return Self(path, for: audience, endpoints: endpoints + [endpoint])
  }
}
