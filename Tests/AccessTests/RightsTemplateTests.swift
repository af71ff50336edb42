import Access
import Core
import JSON
import Testing

struct RightsTemplateTests {
  private func patterns(of text: String, for claims: JSON.Object) throws -> [String] {
    var rights = Rights()
    try RightsTemplate(["publish": [.string(text)]]).fill(from: claims, into: &rights)
    return (rights.json["publish"]?.array ?? []).compactMap(\.string).sorted()
  }

  @Test(
    arguments: [
      ("*", ["a.:2a"]), ("x.y", ["a.x:2ey"]), (1.5, ["a.1:2e5"]), ("", []), (true, []), (.null, []),
      (["x", 2, "", ["y"], "x"], ["a.2", "a.x"]), (.string(String(repeating: "x", count: 199)), []),
    ] as [(JSON, [String])])
  func aClaimIsOneSegmentOrNone(claim: JSON, expected: [String]) throws {
    #expect(try patterns(of: "a.{c}", for: ["c": claim]) == expected)
  }

  @Test func differentClaimsCombineAndOneClaimStaysInStep() throws {
    let claims: JSON.Object = ["https://app.example/t": ["x", "y"], "n": [1, 2]]
    #expect(
      try patterns(of: "{https://app.example/t}.{n}.*", for: claims) == [
        "x.1.*", "x.2.*", "y.1.*", "y.2.*",
      ])
    #expect(try patterns(of: "{n}.{n}", for: claims) == ["1.1", "2.2"])
  }

  @Test func aThousandPatternsAreTheMost() throws {
    func numbers(_ count: Int) -> JSON { .array((0..<count).map { JSON($0) }) }
    #expect(try patterns(of: "{a}.{b}", for: ["a": numbers(40), "b": numbers(25)]).count == 1000)
    #expect(throws: AccessError.self) { try patterns(of: "{a}", for: ["a": numbers(1001)]) }
  }

  @Test(arguments: ["a{b}", "{a}b", "{}", "{a", "a}", "{a}.", "{{a}}", "**.{a}", ""])
  func aClaimMustBeAWholeSegment(text: String) {
    #expect(throws: AccessError.self) { try patterns(of: text, for: [:]) }
  }
}
