import Core
import JSON
import TestSupport
import Testing

struct MinifierTests {
  @Test(arguments: [
    (" 1 ", "1"),
    ("{ \"z\" : 1,\r\n\t\"a\" : [ ] , \"z\" : { } }\n", #"{"z":1,"a":[],"z":{}}"#),
    ("[1.10, -0.0, 1E+2, 1e400, 9007199254740993]", "[1.10,-0.0,1E+2,1e400,9007199254740993]"),
    (#"[ "\u00e9 \/", " é€😀 ", "\" \\" ]"#, #"["\u00e9 \/"," é€😀 ","\" \\"]"#),
    ("[ true , false , null ]", "[true,false,null]"),
  ])
  func keepsAllButWhiteSpace(text: String, minified: String) throws {
    #expect(String(utf8: try Minifier.single(slice(text.utf8), maxDepth: 8)) == minified)
  }

  @Test(arguments: [
    ("", 1, 1, "Expected a value but found the end of the text."),
    (#"{"a": ?}"#, 1, 7, #"Expected a value but found "?"."#),
    ("{\r\n  \"é€\": 1,\r\n\r\n  \"😀\" 2}", 4, 7, "a colon"),
    (#"{"a": 1"#, 1, 8, "cut short"),
    ("'{room:lab}'", 1, 1, "Windows shells"),
    ("[1, ]", 1, 5, "trailing comma"),
    (#"{"a":1,}"#, 1, 8, "trailing comma"),
    ("[1 // one\n]", 1, 4, "no comments"),
    ("[NaN]", 1, 2, "NaN or Infinity"),
    ("-Infinity", 1, 2, "NaN or Infinity"),
    ("[True]", 1, 2, "Python"),
    (#"{"a":None}"#, 1, 6, "Python"),
    ("{room:1}", 1, 2, "unquoted keys"),
    ("[nothing]", 1, 2, "needs double quotes"),
    ("{“a”:1}", 1, 2, "curly quotes"),
    ("```json\n1\n```", 1, 1, "Markdown fence"),
    ("\"a\nb\"", 1, 3, "line break in a string"),
    ("\"a\tb\"", 1, 3, "U+0009"),
    (#""C:\Users""#, 1, 5, "backslash itself"),
    (#""\u12g4""#, 1, 6, "four hex digits"),
    ("1\n2", 2, 1, "several values"),
    ("007", 1, 2, "leading zeros"),
    ("1.", 1, 3, "a digit"),
    ("[1}", 1, 3, "a comma or ]"),
    ("[\u{a0}1]", 1, 2, "U+00A0"),
    ("[[[[1]]]]", 1, 4, "nested too deep"),
  ])
  func explainsAMistake(text: String, line: Int, column: Int, words: String) throws {
    let error = try #require(throws: JSONSyntaxError.self) {
      try Minifier.single(slice(text.utf8), maxDepth: 3)
    }
    #expect((error.line, error.column) == (line, column))
    #expect(error.message.contains(words))
  }

  @Test func readsASequence() throws {
    let text = slice("\n{\n \"a\": 1}\r\n\r\n[2] \"x y\"\t3.5\nnull".utf8)
    #expect(
      try values(Minifier(text, maxDepth: 1)) == [#"{"a":1}"#, "[2]", #""x y""#, "3.5", "null"])
    #expect(try values(Minifier(slice(" \n".utf8), maxDepth: 1)) == [])
  }

  @Test(arguments: ["{}1", "1\"a\"", "truefalse", "1-2", "1,2"])
  func wantsWhiteSpaceInASequence(text: String) {
    var minifier = Minifier(slice(text.utf8), maxDepth: 1)
    var output = [UInt8]([7])
    #expect(throws: JSONSyntaxError.self) { try minifier.next(into: &output) }
    #expect(output == [7])
  }

  @Test(arguments: [
    (" [ 1, [ 2 ] ,{\"a\": 3} ]\n", ["1", "[2]", #"{"a":3}"#]), ("[ ]", []),
    ("{}", nil), ("[1,]", nil), ("[,1]", nil), ("[1 2]", nil), ("[1", nil), ("[1] 2", nil),
  ])
  func readsTheElementsOfAnArray(text: String, elements: [String]?) {
    #expect((try? values(Minifier(elementsOf: slice(text.utf8), maxDepth: 1))) == elements)
  }

  @Test(arguments: [1, 63, 64, 65, 256, 5000])
  func matchesBracketsAtAnyDepth(depth: Int) throws {
    var random = SeededRandom(seed: depth)
    let levels = (0..<depth).map { _ in random.pick([("[", "]"), (#"{"a":"#, "}")]) }
    let text = slice((levels.map(\.0) + ["1"] + levels.map(\.1).reversed()).joined().utf8)
    #expect(try Minifier.single(text, maxDepth: depth)[...] == text)
    #expect(throws: JSONSyntaxError.self) { try Minifier.single(text, maxDepth: depth - 1) }
  }

  @Test func agreesWithTheStandardLibraryOnWhatIsUTF8() {
    let edges: [UInt8] = [
      0x1f, 0x20, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xed,
      0xef, 0xf0, 0xf1, 0xf4, 0xf5,
    ]
    var random = SeededRandom(seed: 1)
    for _ in 0..<10_000 {
      let padding = [UInt8](repeating: 0x61, count: random.number(in: 0...9))
      let content = padding + (0..<random.number(in: 1...4)).map { _ in random.pick(edges) }
      let isValid = String(validating: content, as: UTF8.self) != nil && !content.contains(0x1f)
      let result = try? Minifier.single(slice([0x22] + content + padding + [0x22]), maxDepth: 0)
      #expect((result != nil) == isValid, "\(content)")
    }
  }

  /// A slice from the middle of its array, as a body is of a connection's buffer.
  private func slice(_ bytes: some Collection<UInt8>) -> ArraySlice<UInt8> {
    ([0x0a, 0x22] + Array(bytes) + [0x22]).dropFirst(2).dropLast()
  }

  private func values(_ minifier: consuming Minifier) throws -> [String] {
    var values: [String] = []
    var output: [UInt8] = []
    while try minifier.next(into: &output) {
      values.append(String(utf8: output))
      output = []
    }
    return values
  }
}
