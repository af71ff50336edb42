import Core
import JSON
import TestSupport
import Testing

@testable import Access

struct AccessTests {
  private let secret = Array("secret".utf8)

  private func verify(_ claims: JSON.Object, atSecond second: Int = 100) throws -> Grant {
    let token = ArraySlice(WebToken.signing(claims, with: secret).utf8)
    return try TokenVerifier(secret: secret).verify(
      token, at: Timestamp(microseconds: second * 1_000_000))
  }

  @Test func aTokenHoldsFromAMinuteBeforeItsStartUntilJustBeforeItsEnd() {
    let claims: JSON.Object = ["nbf": 100, "exp": 102]
    #expect(
      [39, 40, 101, 102].map { (try? verify(claims, atSecond: $0)) != nil } == [
        false, true, true, false,
      ])
  }

  @Test func timesOfAnySizeAreRead() throws {
    #expect(try verify(["exp": JSON(2e11), "nbf": JSON(-1e300)]).expiry != nil)
    #expect(throws: AccessError.self) { try verify(["exp": JSON(1e300)]) }
    #expect(try verify([:]).expiry == nil)
  }

  @Test(
    arguments: [
      ["exp": "tomorrow"], ["exp": .null], ["nbf": true], ["weir": "all"],
      ["weir": ["publish": "a"]],
      ["weir": ["publish": ["a b"]]],
    ] as [JSON.Object])
  func claimsThatMakeNoSenseAreRefused(claims: JSON.Object) {
    #expect(throws: AccessError.self) { try verify(claims) }
  }

  @Test func noChangeToATokenIsAccepted() {
    let token = Array(WebToken.signing(["weir": ["publish": ["a"]]], with: secret).utf8)
    for index in token.indices {
      var changed = token
      changed[index] ^= 1
      for bad in [changed[...], token[..<index]] {
        #expect(throws: AccessError.self) {
          try TokenVerifier(secret: secret).verify(bad, at: .earliest)
        }
      }
    }
  }

  @Test func onePatternContainsAnotherExactlyIfItMatchesAllItsNames() {
    func paths(of segments: [String], upTo length: Int) -> [String] {
      guard length > 1 else { return segments }
      return segments
        + paths(of: segments, upTo: length - 1).flatMap { path in segments.map { "\(path).\($0)" } }
    }
    let names = paths(of: ["a", "b", "c"], upTo: 4).compactMap(Name.init)
    let patterns = paths(of: ["a", "b", "*", "**"], upTo: 3).compactMap(NamePattern.init)
    let matches = patterns.map { Set(names.filter($0.matches)) }
    for (outer, all) in zip(patterns, matches) {
      for (inner, some) in zip(patterns, matches) {
        #expect(outer.contains(inner) == some.isSubset(of: all), "\(outer) and \(inner)")
      }
    }
  }
}
