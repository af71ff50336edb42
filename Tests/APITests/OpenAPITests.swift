import Access
import Core
import HTTP
import JSON
import TestSupport
import Testing

@testable import API

struct OpenAPITests {
  @Test func theDocumentHasExactlyTheRoutesWithWhatEachNeeds() throws {
    let text = try Fixture.text(at: "Public/openapi.json")
    let paths = try #require(JSON(parsing: ArraySlice(text.utf8), maxDepth: 32)["paths"]?.object)
    var documented: [String: String] = [:]
    for (path, item) in paths {
      let segments = path.split(separator: "/").map { $0.first == "{" ? "*" : $0 }
      for (method, operation) in item.object ?? [:] where method != "parameters" {
        documented["\(method.uppercased()) /\(segments.joined(separator: "/"))"] =
          operation["x-needs"]?.string
      }
    }

    var served: [String: String] = [:]
    for route in TestServer().api.router.routes
    where !route.path.hasPrefix("/console/") && !route.path.hasPrefix("/demo/") {
      for endpoint in route.endpoints where endpoint.method != .head {
        served["\(endpoint.method.rawValue) \(route.path)"] =
          switch endpoint.permission {
          case .admin, .monitoring: "admin"
          case .right(let right): right.rawValue
          case .checkedByHandler: "subscribe, pipelines"
          case .anyone, .anyoneFromAnySite, .health: "nothing"
          }
      }
    }
    #expect(documented == served)
  }
}
