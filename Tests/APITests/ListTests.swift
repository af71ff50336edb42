import Core
import HTTP
import JSON
import Testing

/// The lists are longer than one slice of a scan.
struct ListTests {
  let server = TestServer()
  let names = (0..<300).flatMap { ["a.\($0)", "a-b.\($0).x"] } + ["a", "ab", "b.7"]

  init() throws {
    for name in names { try server.request(.post, "/subjects/\(name)", body: "1") }
  }

  func allPages(of target: String, member: String = "name") throws -> [String] {
    var found: [String] = []
    var after = ""
    while true {
      let page = try server.get(target + after)
      found += (page["items"]?.array ?? []).compactMap { $0[member]?.string }
      guard let next = page["next"]?.string else { return found }
      after = "&after=\(next)"
    }
  }

  @Test(arguments: ["**", "a.*", "a.**", "*.7", "a-b.*.x", "a-b.7.*", "a", "c.*", "*"])
  func thePagesHoldEveryMatchOnceInOrder(text: String) throws {
    let pattern = try #require(NamePattern(text))
    let expected = names.compactMap { Name($0) }.filter(pattern.matches).map(\.description).sorted()
    #expect(try allPages(of: "/subjects?limit=70&match=\(text)") == expected)
    let detailed = try server.get("/subjects?limit=1&detail=true&after=a.5&match=\(text)")
    #expect(detailed["total"] == JSON(expected.count))
  }

  @Test func withoutAFilterTheTotalIsOfAll() throws {
    #expect(try allPages(of: "/subjects?limit=1000") == names.sorted())
    #expect(try server.get("/subjects?limit=1&detail=true")["total"] == JSON(names.count))
  }

  @Test func subscriptionsAreListedInTheOrderOfTheirIDs() throws {
    let ids = try names.prefix(300).compactMap {
      try server.request(.get, "/subjects/\($0)/events").responseHeader("Weir-Subscription")
    }
    #expect(try allPages(of: "/subscriptions?limit=70", member: "id") == ids.sorted())
    #expect(try allPages(of: "/subscriptions?match=a.7", member: "id") == [ids[14]])
    #expect(try allPages(of: "/subscriptions?search=\(ids[3])", member: "id") == [ids[3]])
  }

  @Test func theExportHoldsEveryDefinitionOnceInOrder() throws {
    let subjects = (0..<300).flatMap { ["a.\($0 * 2)", "a.\($0).*"] }
    let pipelines = (0..<260).map { "p\($0)" }
    for name in subjects { try server.request(.put, "/subjects/\(name)", body: "{}") }
    for name in pipelines {
      try server.request(.put, "/pipelines/\(name)", body: #"{"source":{"just":1}}"#)
    }
    try server.request(.delete, "/subjects/a.0.*")
    let export = try server.get("/definitions")
    #expect(export["subjects"]?.object?.map(\.key) == subjects.filter { $0 != "a.0.*" }.sorted())
    #expect(export["pipelines"]?.object?.map(\.key) == pipelines.sorted())
  }
}
