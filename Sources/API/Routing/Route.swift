import Access
import Core
import HTTP

/// A path, who may use it, and its handler for each method.
///
/// The path may have one `*`, which stands for one segment: a name, a pattern or an id.
final class Route {
  typealias Handler = (Request) throws -> Void
  typealias VerifyingHandler = (Request, _ setting: [UInt8]) throws -> Void

  /// Who may use an endpoint.
  enum Permission: Equatable {
    case admin
    /// The admin, who is served even over the limit on connections, when monitoring matters most.
    case monitoring
    /// Whoever has this right on the name in the path.
    case right(Right)
    /// The rights that are needed depend on the query, so the handler checks them.
    case checkedByHandler
    /// No token is needed.
    case anyone
    /// No token is needed, and a page on any site may link here.
    case anyoneFromAnySite
    /// No token is needed, and the limits for each client do not apply.
    case health

    var needsAuthentication: Bool {
      switch self {
      case .admin, .monitoring, .right, .checkedByHandler: true
      case .anyone, .anyoneFromAnySite, .health: false
      }
    }
  }

  /// What a route does for one method.
  final class Endpoint {
    let method: Method
    let permission: Permission
    let handler: Handler

    init(_ method: Method, for permission: Permission, handler: @escaping Handler) {
      self.method = method
      self.permission = permission
      self.handler = handler
    }

    /// Whether a node of a cluster always has to catch up before it serves this. A publish does not,
    /// because it is accepted or refused at its place in the cluster's journal.
    var readsSharedState: Bool {
      switch permission {
      case .admin, .checkedByHandler, .right(.subscribe), .right(.pipelines), .right(.work): true
      case .right, .monitoring, .anyone, .anyoneFromAnySite, .health: false
      }
    }
  }

  let path: String
  /// The permission of each endpoint that does not state its own.
  let permission: Permission
  private(set) var endpoints: [Endpoint] = []
  private var verifyingHandler: VerifyingHandler?
  /// The path up to its `*`.
  private let prefix: [UInt8]
  /// The path after its `*`, or `nil` if it has none.
  private let suffix: [UInt8]?

  init(_ path: String, for permission: Permission = .admin) {
    self.path = path
    self.permission = permission
    let parts = path.utf8.split(separator: UInt8(ascii: "*"), omittingEmptySubsequences: false)
    prefix = Array(parts[0])
    suffix = parts.count > 1 ? Array(parts[1]) : nil
  }

  // MARK: Adding endpoints

  /// Adds both `GET` and `HEAD`.
  func get(_ handler: @escaping Handler) -> Self { on(.get, handler).on(.head, handler) }

  func get(always response: @autoclosure @escaping () -> Response) -> Self {
    get { $0.respond(response()) }
  }

  func post(_ handler: @escaping Handler, for permission: Permission? = nil) -> Self {
    on(.post, handler, for: permission)
  }

  func put(_ handler: @escaping Handler) -> Self { on(.put, handler) }
  func delete(_ handler: @escaping Handler) -> Self { on(.delete, handler) }

  /// Adds what stands in for the endpoints that publish, and for their permission, if the subject has
  /// `verify`.
  func whenVerifying(_ handler: @escaping VerifyingHandler) -> Self {
    verifyingHandler = handler
    return self
  }

  private func on(_ method: Method, _ handler: @escaping Handler, for own: Permission? = nil)
    -> Self
  {
    endpoints.append(Endpoint(method, for: own ?? permission, handler: handler))
    return self
  }

  // MARK: Matching

  /// The value of the header `Allow`.
  var allowedMethods: String {
    (endpoints.map(\.method) + [.options]).map(\.rawValue).joined(separator: ", ")
  }

  func endpoint(for method: Method) -> Endpoint? { endpoints.first { $0.method == method } }

  func verifyingHandler(for method: Method) -> VerifyingHandler? {
    endpoint(for: method)?.permission == .right(.publish) ? verifyingHandler : nil
  }

  /// Returns the part of a request's path that `*` stands for, or `nil` if the path does not match.
  func match(_ path: Span<UInt8>) -> Range<Int>? {
    guard path.starts(with: prefix) else { return nil }
    let start = prefix.count
    guard let suffix else { return path.count == start ? start..<start : nil }
    let end = path.firstIndex(of: UInt8(ascii: "/"), from: start) ?? path.count
    guard path.count - end == suffix.count, path.extracting(last: suffix.count).starts(with: suffix)
    else { return nil }
    return start..<end
  }
}
