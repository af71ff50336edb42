import Core
import JQ
import JSON
import TestSupport
import Testing

struct BudgetTests {
  /// Small, so that the tests are quick.
  static var limits: Limits {
    var limits = Limits()
    limits.expressionSteps = 50_000
    limits.expressionMemory = 1 << 20
    limits.value = 10_000
    return limits
  }

  static let steps = "error: The expression took more than 50000 steps"
  static let memory = "error: The expression built more than 1MiB"
  static let stack = "error: The expression recursed too deeply"
  static let nesting = "error: The expression built a value nested more than 256 deep"
  /// Takes little memory, and has 2^30 leaves.
  static let shared = "reduce range(30) as $n (1; [., .])"

  @Test(arguments: [
    ("last(range(1e15))", steps),
    ("repeat(empty)", steps),
    ("until(false; .)", steps),
    ("try last(range(1e15)) catch 1", steps),
    ("\(shared) | . == .", steps),
    ("\(shared) | [., .] | sort | length", steps),
    ("\(shared) | contains(.)", steps),
    ("\(shared) | flatten", steps),
    ("\(shared) | tojson", steps),
    (#""a" * 20000 | index("a" * 10000 + "b")"#, steps),
    ("[range(2000)] | . - map(-1)", steps),
    ("def f: f; f", steps),
    ("range(1e4) * 1.1e-20", steps),
    ("jn(1e9; 1)", steps),
    (#""a" | test("[ -\\x{10ffff}]"; "i")"#, steps),
    (#"0 | strftime("%1000Y" * 2000)"#, memory),
    (#"0 | strftime("%1000s" * 2000)"#, memory),
    (#"0 | strftime("%1000Y\u0000" * 2000)"#, memory),
    (#"0 | strftime("%c" * 5000)"#, steps),
    (#""Dec" * 5000 | strptime("%b" * 5000)"#, steps),
    (#""1 " * 3000 | strptime("%s " * 3000)"#, steps),
    (#""x" * 1e9"#, memory),
    (".[1e8] = 1", memory),
    (#"reduce range(64) as $n ("x"; . + .) | length"#, memory),
    ("setpath([range(1000) | 0]; 1) | length", nesting),
    (shared, "error: The result is larger than 10000 bytes"),
    ("\(shared) | error", "error: The error is larger than 10000 bytes"),
    (#"\#(shared) | try (. + 1) catch "caught""#, #""caught""#),
  ])
  func stopsARunaway(program: String, expected: String) throws {
    #expect(try outcome(of: program, limits: Self.limits) == expected)
  }

  @Test(arguments: [
    ("def f: (f | .), 1; f", stack),
    ("def f(g): f(g + 1); f(.)", stack),
    ("def f: 1 + f; f", stack),
    ("def f(g): f(g | g); f(.)", stack),
    ("last(recurse(., .))", stack),
    ("getpath([range(400) | 0]) |= 1 | length", nesting),
    ("reduce range(1e5) as $n (1; [.]) | length", nesting),
    ("reduce range(1e5) as $n (null; .a = .) | length", nesting),
    ("reduce range(1e5) as $n ({a: 1}; to_entries) | length", nesting),
    ("reduce range(300) as $n (1; [.])", "error: The result is nested more than 256 deep"),
  ])
  func staysWithinTheStack(program: String, expected: String) throws {
    #expect(try outcome(of: program) == expected)
  }

  @Test(arguments: [
    "(", "[", "-", "{a:", "\"\\(", "try ", "1+", ".a", "1|", "1//", ". as [", "def f: 1;",
    "def f:", "if . then ", "reduce ", "map(",
  ])
  func refusesAProgramThatIsTooDeep(piece: String) {
    #expect(throws: SyntaxError.self) {
      try Program(String(repeating: piece, count: 10_000) + ".", variables: [])
    }
  }

  @Test(arguments: [
    "reduce range(3000) as $n ([]; . + [$n])",
    "reduce range(3000) as $n ({}; .a += [$n]) | .a",
    "reduce range(3000) as $n ({}; .[$n | tostring] = $n)",
    #"reduce range(3000) as $n (""; . + "x")"#,
    "reduce range(3000) as $n ({}; .a |= . + [$n]) | .a",
    "reduce range(3000) as $n ([]; setpath([$n]; 1))",
    "def grow: if length < 3000 then . + [1] | grow end; [] | grow",
    "[range(3000) | [.]] | add",
  ])
  func growsAValueInLinearTime(program: String) throws {
    var limits = Self.limits
    limits.expressionSteps = 100_000
    #expect(try results(of: "\(program) | length", limits: limits) == [3000])
  }

  @Test(arguments: [
    "def f: if . < 10000 then . + 1 | f end; 0 | f",
    "def f($n): $n as $m | if $m < 10000 then f($m + 1) else $m end; f(0)",
    "def f: select(. == 10000) // (. + 1 | f); 0 | f",
    "def f(c; g): ., if c then g | f(c; g) else empty end; last(0 | f(. < 1e4; . + 1))",
  ])
  func loopsByCallsInLastPlace(program: String) throws {
    #expect(try results(of: program) == [10000])
  }

  @Test func passesOnTheLargestValue() throws {
    let value = JSON.string(String(repeating: "x", count: Limits().value - 2))
    #expect(try results(of: "select(true)", on: value) == [value])
  }

  @Test func countsTheStepsOfEachEvaluation() throws {
    let evaluator = makeEvaluator(limits: Self.limits)
    _ = try? Program("repeat(empty)", variables: []).all(.null, variables: [], in: evaluator)
    #expect(evaluator.stepsUsed == Self.limits.expressionSteps)
    _ = try Program(".", variables: []).all(.null, variables: [], in: evaluator)
    #expect(evaluator.stepsUsed == 1)
  }

  @Test(arguments: 0..<4)
  func noProgramTraps(seed: Int) {
    var random = SeededRandom(seed: seed)
    let leaves = """
      . .. .a .[] 0 -1 1.5 1e300 -1e300 nan infinite 9223372036854775807 -9223372036854775808 \
      "" "é" null [] [1,[2]] {a:1} {start:1,end:0} empty length keys implode transpose flatten \
      tojson fromjson tonumber floor unique max combinations from_entries @base64d @csv trim \
      gmtime mktime todate tostream frexp "%c%V%s" "(a*)|" "g"
      """.split(separator: " ").map(String.init)
    let forms = """
      _|_ _,_ _+_ _-_ _*_ _/_ _%_ _<_ _=_ _|=_ _+=_ _[_] _[_:_] [_] _? del(_) setpath(_;_) \
      delpaths([_]) getpath(_) limit(_;_) range(_;_) indices(_) has(_) pick(_) join(_) \
      combinations(_) bsearch(_) map(_) walk(_) flatten(_) split(_) strftime(_) strptime(_) \
      match(_;_) gsub(_;_) splits(_) fromstream(_) ldexp(_;_) path(_)
      """.split(separator: " ")
    func program(depth: Int) -> String {
      guard depth > 0, !random.chance(oneIn: 4) else { return random.pick(leaves) }
      return random.pick(forms).map { $0 == "_" ? "(\(program(depth: depth - 1)))" : "\($0)" }
        .joined()
    }
    var limits = Self.limits
    limits.expressionSteps = 1000
    for _ in 0..<500 {
      let source = program(depth: 3)
      #expect(throws: Never.self, "\(source)") {
        try outcome(
          of: source, on: random.pick(["null", "[1,[2],3]", #"{"a":"b"}"#]), limits: limits)
      }
    }
  }
}
