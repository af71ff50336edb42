import HTTP

/// The page at `/`, which shows a stream as it arrives. Its files are built in from `Public`.
enum WatchPage {
  static var html: Response { file(PackageResources.index_html, "text/html; charset=utf-8") }
  static var style: Response { file(PackageResources.watch_css, "text/css; charset=utf-8") }
  static var script: Response { file(PackageResources.watch_js, "text/javascript; charset=utf-8") }

  private static func file(_ bytes: [UInt8], _ type: StaticString) -> Response {
    let headers: Headers = [
      "Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff",
      "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    ]
    return Response(contentType: type, headers: headers, body: bytes)
  }
}
