import Testing

struct LanguageTests {
  /// The results are what jq 1.8.2 gives.
  static let examples: [Example] = [
    (#".a.b, ."a"."b", .["a"].["b"]"#, #"{"a":{"b":1}}"#, "1 1 1"),
    (".[0], .[-1], .[5], .[1.7]", "[1,2,3]", "1 3 null 2"),
    (".[1:], .[:-1], .[1.2:1.5], .[2:1]", "[1,2,3]", "[2,3] [1,2] [2] []"),
    (".[1:3]", #""aéb😀""#, #""éb""#),
    ("[.[0,1][0,1]]", "[[1,2],[3,4]]", "[1,3,2,4]"),
    ("[.a?, .[]?, .[0]?]", "1", "[]"),
    (".a.b?", "1", #"error: Cannot index number with string ("a")"#),
    (".a? // 2", "1", "2"),
    ("[..]", "[[1]]", "[[[1]],[1],1]"),
    (#""\(1,2)-\("x\(3,4)")""#, "null", #""1-x3" "2-x3" "1-x4" "2-x4""#),
    (#""\u00e9\ud83d\ude00\t""#, "null", #""é😀\t""#),
    (
      #"{a, "b", ("c", "d"): 1 | -., if: 2,}"#, #"{"a":1}"#,
      #"{"a":1,"b":null,"c":-1,"if":2} {"a":1,"b":null,"d":-1,"if":2}"#
    ),
    (#""k" as $x | {$x, $x: 1, "\($x)2"}"#, #"{"k2":3}"#, #"{"x":"k","k":1,"k2":3}"#),
    ("[(1,2) + (10,20)]", "null", "[11,12,21,22]"),
    ("1 + 2 * 3 - 4 / 8, 7 % -4, -7 % 4", "null", "6.5 3 -3"),
    ("1 + 2 as $x | $x * 5", "null", "15"),
    (
      #"{a: {b: 1}} * {a: {c: 2}}, "ab" * 2, "a,b" / ",""#, "null",
      #"{"a":{"b":1,"c":2}} "abab" ["a","b"]"#
    ),
    (". - [1], . + null", "[1,2,1]", "[2] [1,2,1]"),
    (
      "1 / 0", "null",
      "error: number (1) and number (0) cannot be divided because the divisor is zero"
    ),
    (
      ". + 1", #""abcdefghijklmnopqrstuvwxyz0123456789""#,
      #"error: string ("abcdefghijklmnopqrstuvwx...") and number (1) cannot be added"#
    ),
    ("nan < nan, nan == nan, 1 == 1.0, {} > []", "null", "true false true true"),
    ("[(true, false) and (true, false)]", "null", "[true,false,false]"),
    ("[(null, 1, 2) // 3], [empty // 3]", "null", "[1,2] [3]"),
    (#".[] | if . == 1 then "a" elif . == 2 then "b" end"#, "[1,2,3]", #""a" "b" 3"#),
    ("try error({a: 1}) catch .a", "null", "1"),
    (#"[try (1, error("x"), 2) catch .]"#, "null", #"[1,"x"]"#),
    (#"(try (1, 2) catch "no") | error("late")"#, "null", "error: late"),
    (". as [$a, {b: [$c], $d}] | [$a, $c, $d]", #"[1,{"b":[2],"d":3}]"#, "[1,2,3]"),
    (#". as {("a", "b"): $x} | $x"#, #"{"a":1,"b":2}"#, "1 2"),
    (".[] as [$a] ?// $b | [$a, $b]", "[[1],2]", "[1,null] [null,2]"),
    ("reduce (1, 2) as $x (0, 10; . + $x)", "[1,2]", "3 13"),
    ("reduce .[] as $x (0; empty)", "[1]", "null"),
    ("[foreach .[] as $x (0; . + 1, . + 10; [$x, .])]", "[1,2]", "[[1,1],[1,10],[2,11],[2,20]]"),
    ("[label $a | 1, (label $b | 2, break $a), 3]", "null", "[1,2]"),
    ("[label $a | try break $a, 1]", "null", "[1]"),
    ("def f: if . < 2 then 1 else . * (. - 1 | f) end; f", "10", "3628800"),
    ("def f(g; $a; $b): [g, $a, b]; f(1, 2; 3, 4; 5)", "null", "[1,2,3,5] [1,2,4,5]"),
    ("1 as $x | def f(g): 2 as $x | g; f($x)", "null", "1"),
    ("def f: 1; def g: f; def f: 2; f, g", "null", "2 1"),
    ("$__loc__ # a comment", "null", #"{"file":"<top-level>","line":1}"#),
    (
      "[path(.a[0], (.b // .c), first(.d, .e), .[1:]?)]", "null",
      #"[["a",0],["c"],["d"],[{"start":1,"end":null}]]"#
    ),
    ("path(1)", "null", "error: Invalid path expression with result 1"),
    (".a.b[1] = (1, 2)", "null", #"{"a":{"b":[null,1]}} {"a":{"b":[null,2]}}"#),
    (".[] += 1 | .[0] *= 5 | .[2] //= 7", "[1,2]", "[10,3,7]"),
    (#".[1:] = ["x"] | .[:1] |= . + ."#, "[1,2,3]", #"[1,1,"x"]"#),
    (".[] |= select(. != 2)", "[1,2,2,3]", "[1,3]"),
    (".a.b |= empty", "{}", "{}"),
    (".[-3] = 1", "[1]", "error: Out of bounds negative array index"),
    ("path(.a as $x | .a | $x[0]), path(. as $x | $x)", #"{"a":[1]}"#, #"["a",0] []"#),
    (
      "path(map(.)[0])", "[1]",
      "error: Invalid path expression near attempt to access element 0 of [1]"
    ),
    ("path(map(.)[])", "[1]", "error: Invalid path expression near attempt to iterate through [1]"),
    ("del(1)", "1", "error: Invalid path expression with result 1"),
    ("def f($a): [a, $a]; def g($a): f(a); g(1, 2)", "null", "[1,2,1] [1,2,2] [1,2,1] [1,2,2]"),
    (#""b" as $k | . as {$k, ($k): $v} | $v"#, #"{"k":"a","a":1,"b":2}"#, "2"),
    ("{a: 1, b: 2, a: 3}", "null", #"{"a":3,"b":2}"#),
  ]

  @Test(arguments: examples)
  func agreesWithJQ(example: Example) throws {
    #expect(try outcome(of: example.program, on: example.input) == example.results)
  }
}
