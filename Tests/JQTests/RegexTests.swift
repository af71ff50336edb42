import JQ
import JSON
import Testing

struct RegexTests {
  /// The results are what jq 1.8.2 gives.
  static let examples: [Example] = [
    (
      #"test("B"), test("B"; "i"), test(["B", "i"]), test("a b # c"; "x")"#, #""ab""#,
      "false true true true"
    ),
    (
      #"[test("a.b"; null, "s", "m", "p")], test("^b"), test("(?m)^b")"#, #""a\nb""#,
      "[false,false,true,true] false true"
    ),
    (#"match("😀+")"#, #""é😀😀""#, #"{"offset":1,"length":2,"string":"😀😀","captures":[]}"#),
    (#"match("(x)?(?<n>é)").captures[] | map(.)"#, #""aé""#, #"[-1,null,0,null] [1,1,"é","n"]"#),
    (#"match("(?<=(é))b").captures[0].offset"#, #""aéb""#, "1"),
    (#"[match("o*"; "g", "gn") | [.offset, .length]]"#, #""foo""#, "[[0,0],[1,2],[3,0],[1,2]]"),
    (
      #"match("x|xy|xyz"; null, "l").string, match("\\d+ # n"; "lx").string"#, #""xyz 1 234 56""#,
      #""x" "xyz" "234""#
    ),
    (
      #"capture("(?<k>\\w)=(?<v>\\d)?"; "g")"#, #""a=1 b=""#,
      #"{"k":"a","v":"1"} {"k":"b","v":null}"#
    ),
    (#"capture("(?<n>a)(?<n>b)")"#, #""ab""#, #"{"n":"b"}"#),
    (
      #"[scan("\\d+")], [scan("(\\d)(x)?")]"#, #""1x 23""#,
      #"["1","23"] [["1","x"],["2",null],["3",null]]"#
    ),
    (#"split(", *"; null), [splits("")]"#, #""a, b""#, #"["a","b"] ["","a",","," ","b",""]"#),
    (
      #"sub("o"; "0"), gsub("O"; "0"; "i"), sub("z"; "0"), sub("o"; empty)"#, #""foo""#,
      #""f0o" "f00" "foo" "foo""#
    ),
    (#"gsub("(?<c>.)"; .c + .c, "-"), gsub("^|$"; "!")"#, #""ab""#, #""aabb" "--" "!ab!""#),
    (#"[scan("\\b\\w+\\b") | length], [scan("\\W")]"#, #""हिन्दी e\u0301te\u0301""#, #"[6,5] [" "]"#),
    (
      #"[scan("[\\w-.]+")], [scan("[]\\d]")], test("\\Q\\w\\E")"#, #""a-b.c ]1""#,
      #"["a-b.c","1"] ["]","1"] false"#
    ),
    (
      #"[sub("a", "b"; "1", "2")], [test("a", "A"; null, "i")]"#, #""ab""#,
      #"["1b","2b","a1","a2"] [true,false,true,true]"#
    ),
    (#". as $text | "b\u0000" as $pattern | $text | test($pattern)"#, #""ab\u0000""#, "true"),
    (
      #"("(", "a)", "[", "*") as $pattern | try test($pattern) catch .[15:28]"#, #""a""#,
      #""end pattern w" "unmatched clo" "premature end" "target of rep""#
    ),
    (#"test("a"; "gq")"#, #""a""#, "error: gq is not a valid modifier string"),
    ("test(1)", #""a""#, "error: number not a string or array"),
    (#"test("a")"#, "1", "error: number (1) cannot be matched, as it is not a string"),
    (#"sub("a"; 1)"#, #""a""#, #"error: string ("") and number (1) cannot be added"#),
  ]

  @Test(arguments: examples)
  func agreesWithJQ(example: Example) throws {
    #expect(try outcome(of: example.program, on: example.input) == example.results)
  }

  @Test(arguments: [
    #""a" * 40 + "!" | test("^(a|aa)+$")"#,
    #""a" * 5000 | test("a*b*c*[^a]")"#,
    #"("a" * 4999 + "b") * 4 | test("a{5000}")"#,
    #""a" * 5000 | test("(a*)\\1[^a]")"#,
    #""🇬" * 5000 | test("\\X*[^🇬]")"#,
    #""é" * 50000 | test("[\([range(1000; 3000; 2)] | implode)é]*[^é]")"#,
  ])
  func cutsOffACatastrophicPattern(program: String) throws {
    #expect(
      try outcome(of: "try (\(program)) catch 1", limits: BudgetTests.limits)
        == "error: A regular expression needed more than 50000 steps")
  }

  @Test func boundsTheMemoryForBacktracking() throws {
    #expect(
      try outcome(of: #""a" * 50000 | test("(a|b)*$")"#, limits: BudgetTests.limits)
        == "error: A regular expression needed more than 1MiB to backtrack")
  }

  @Test func costsTheSameWhetherOrNotThePatternIsCached() throws {
    let program = try Program("test(.)", variables: [])
    let evaluator = makeEvaluator()
    let costs = try (0..<2).map { _ in
      _ = try program.all("abc", variables: [], in: evaluator)
      return evaluator.stepsUsed
    }
    #expect(costs[0] == costs[1])
  }

  @Test func usesMorePatternsThanItCaches() throws {
    #expect(try results(of: #"all(range(200) | tostring; test("^\(.)$"))"#) == [true])
  }

  @Test func sharesAProgramBetweenThreads() async throws {
    let program = try Program(#"[range(200) | tostring | gsub("1"; "")] | add"#, variables: [])
    let expected = try program.all(.null, variables: [], in: makeEvaluator())
    try await withThrowingTaskGroup { group in
      for _ in 0..<4 {
        group.addTask { try program.all(.null, variables: [], in: makeEvaluator()) }
      }
      for try await actual in group { #expect(actual == expected) }
    }
  }
}
