import Core
import JSON
import TestSupport
import Testing

struct ValueTests {
  private func value(_ text: String) -> JSON { JSON(minified: Array(text.utf8)) }

  @Test(arguments: [
    "null", "[true,false]", "0", "-0", "-0.0", "1.50", "-0.001", "1E+2", "1e400",
    "0.0000000000000000000001", "-9223372036854775808", "9223372036854775808",
    #""é\n\"\\\u0001""#, #"{"b":[],"a":{}}"#, "[[1,2],[3]]",
  ])
  func writesWhatItRead(text: String) {
    #expect(value(text).description == text)
    #expect(value(text).measured(maxBytes: text.utf8.count, maxDepth: 2) == text.utf8.count)
    #expect(value(text).measured(maxBytes: text.utf8.count - 1, maxDepth: 2) == nil)
  }

  @Test(arguments: [
    (#""\ud83d\ude00\/""#, "\"😀/\""), (#""\ud83dx\ude00""#, "\"\u{fffd}x\u{fffd}\""),
    (#"{"a":1,"b":2,"a":3}"#, #"{"a":3,"b":2}"#),
  ])
  func normalizes(text: String, written: String) {
    #expect(value(text).description == written)
  }

  @Test(arguments: [
    (0.1, "0.1"), (3, "3"), (-0.0, "-0"), (1e-4, "0.0001"), (1.5e-5, "1.5e-05"), (1e17, "1e+17"),
    (1.2345e17, "123450000000000000"), (-.infinity, "-1.7976931348623157e+308"), (.nan, "null"),
  ])
  func printsDoublesAsJQDoes(double: Double, text: String) {
    #expect(JSON(double).description == text)
  }

  @Test(arguments: [
    ("1", "1.0"), ("100", "1e2"), ("0", "-0"), (#"{"a":1,"b":2}"#, #"{"b":2,"a":1}"#),
  ])
  func isEqualHoweverWritten(left: String, right: String) {
    #expect(Set([value(left), value(right)]).count == 1)
  }

  @Test func sortsAsJQDoes() throws {
    let ascending = try #require(
      value(
        """
        [null,false,true,-1,9007199254740992,9007199254740993,100000000000000000001,\
        100000000000000000002,"e\u{301}","z","\u{e9}",[],[1],[1,0],[2],{},{"a":9},{"a":1,"b":1},{"b":0}]
        """
      ).array)
    for (i, left) in ascending.enumerated() {
      #expect(ascending.map { left < $0 } == ascending.indices.map { i < $0 })
      #expect(ascending.map { left == $0 } == ascending.indices.map { i == $0 })
    }
  }

  @Test func measuresDepthAndStopsEarly() {
    #expect(value("[[1]]").measured(maxBytes: 100, maxDepth: 1) == nil)
    let shared = (0..<100).reduce(JSON.null) { value, _ in [value, value] }
    #expect(shared.measured(maxBytes: 1000, maxDepth: 256) == nil)
  }

  @Test func objectsKeepTheirOrderAtAnySize() {
    var random = SeededRandom(seed: 1)
    var object = JSON.Object()
    var keys: [String] = []
    var values: [String: JSON] = [:]
    for step in 0..<2000 {
      let key = "\(random.number(in: 0...32))"
      let value = random.chance(oneIn: 2) ? JSON(step) : nil
      if values[key] == nil { keys.append(key) }
      if value == nil { keys.removeAll { $0 == key } }
      (object[key], values[key]) = (value, value)
      #expect(object.keys == keys && keys.allSatisfy { object[$0] == values[$0] })
    }
  }

  @Test func readsTextThatWasNeverValidated() {
    var random = SeededRandom(seed: 1)
    let alphabet = Array(#"[]{}",:\u-.e019tfn"#.utf8) + [0xff]
    for _ in 0..<2000 {
      _ = JSON(minified: (0..<random.number(in: 0...12)).map { _ in random.pick(alphabet) }).encoded
    }
    _ = JSON(minified: Array(repeating: UInt8(ascii: "["), count: 100_000))
  }
}
