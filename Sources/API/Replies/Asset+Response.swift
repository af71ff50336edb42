import Assets
import HTTP

extension Asset {
  /// A page may run no inline code, load nothing from another origin, and turn no string into markup.
  private static let contentSecurityPolicy = """
    default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'
    """

  /// The path that serves this file.
  var urlPath: String { path == "index.html" ? "/" : "/\(path)" }

  var response: Response {
    let headers: Headers = [
      "X-Content-Type-Options": "nosniff",
      "Referrer-Policy": "no-referrer", "Content-Security-Policy": Self.contentSecurityPolicy,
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
