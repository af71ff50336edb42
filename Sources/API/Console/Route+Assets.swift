import Assets
import HTTP

extension Route {
  /// One for each file of the console, the demo and the client, and one for the OpenAPI document.
  static var assets: [Route] {
    Asset.all.map { asset in
      let path = asset.path == "index.html" ? "/" : "/\(asset.path)"
      return Route(path, for: .visitors).get(always: asset.response)
    }
  }
}

extension Asset {
  /// Nothing inline and nothing from elsewhere, and no string ever becomes markup.
  private static let policy = """
    default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'
    """

  fileprivate var response: Response {
    let headers: Headers = [
      "X-Content-Type-Options": "nosniff",
      "Referrer-Policy": "no-referrer", "Content-Security-Policy": Self.policy,
    ]
    var response = Response(contentType: contentType, headers: headers, body: bytes)
    response.cacheControl = "no-cache"
    return response
  }

  private var contentType: StaticString {
    switch path.split(separator: ".").last {
    case "html": "text/html; charset=utf-8"
    case "css": "text/css; charset=utf-8"
    case "js": "text/javascript; charset=utf-8"
    default: "application/json"
    }
  }
}
