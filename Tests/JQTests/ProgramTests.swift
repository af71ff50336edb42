import JQ
import JSON
import Testing

struct ProgramTests {
  @Test func laterVariablesShadowEarlierOnes() throws {
    let program = try Program("[$a, (1 as $b | $b)]", variables: ["a", "b", "a"])
    #expect(try program.all(.null, variables: [7, 8, 9], in: makeEvaluator()) == [[9, 1]])
    #expect(program.uses(variable: "a"))
    #expect(!program.uses(variable: "b"))
  }

  @Test(arguments: [("now", false), ("[random]", false), ("def now: 1; now", true), (".", true)])
  func knowsWhetherItIsDeterministic(source: String, isDeterministic: Bool) throws {
    #expect(try Program(source, variables: []).isDeterministic == isDeterministic)
  }

  @Test func firstRunsNoFurther() throws {
    let program = try Program(".[], error", variables: [])
    #expect(try program.first([1], variables: [], in: makeEvaluator()) == 1)
    #expect(throws: RuntimeError(value: [])) {
      try program.first([], variables: [], in: makeEvaluator())
    }
  }

  @Test(
    arguments: [
      ("map(@base32 | ., @base32d)", #"["a","abcde"]"#, #"["ME======","a","MFRGGZDF","abcde"]"#),
      ("now, random", "null", "1.5 0.25"),
      (".[] | segment", #"["a-b",12]"#, #""a-b" "12""#),
      ("[.[] | segment?]", #"[null,"a.b","","*",1.5,[]]"#, "[]"),
      (
        ".[]", "[1.50,1E+2,1e400,-0,100000000000000000001]",
        "1.50 1E+2 1e400 -0 100000000000000000001"
      ),
      (". + 2, . * -1, . % 10", "9007199254740993", "9007199254740995 -9007199254740993 3"),
      (". % -1, . - 1", "-9223372036854775808", "0 -9223372036854776000"),
      (".[1e300], .[-1e300:1e300], has(nan)", "[1]", "null [1] false"),
    ] as [Example])
  func followsWeirsOwnRules(example: Example) throws {
    #expect(try outcome(of: example.program, on: example.input) == example.results)
  }

  @Test(arguments: [
    (".a |\n  lenght", "2:3 lenght/0 is not defined. Did you mean length?"),
    ("\"é\" + $mxa", "1:7 $mxa is not defined. Did you mean $max?"),
    ("map", "1:1 map/0 is not defined. Did you mean map/1?"),
    ("(1 as $x | 2), $x", "1:16 $x is not defined"),
    ("break $out", "1:7 There is no label $out"),
    (".a >", "1:5 Expected a value, found the end"),
    ("1 < 2 < 3", "1:7 \"<\" cannot follow"),
    ("if . then 1", "1:12 Expected \"end\""),
    (". == 'a'", "1:6 Unexpected \"'\". Strings take double quotes"),
    ("\"abc", "1:1 This string is never closed"),
    (#""\d""#, "1:2 Invalid escape"),
    ("@cvs", "1:1 @cvs is not a format. Did you mean @csv?"),
    ("{(1): 2}", "1:3 Cannot use number (1) as object key"),
    ("inputs", "1:1 inputs is not available: an expression sees one value"),
    ("$ENV.HOME", "1:1 $ENV is not available: an expression cannot read"),
    ("import \"a\" as a; .", "1:1 import is not available: an expression cannot load"),
  ])
  func saysWhyItDoesNotCompile(source: String, start: String) throws {
    let error = try #require(throws: SyntaxError.self) { try Program(source, variables: ["max"]) }
    let report = "\(error.line):\(error.column) \(error.message)"
    #expect(report.hasPrefix(start), "\(report)")
  }
}
