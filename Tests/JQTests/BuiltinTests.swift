import Testing

struct BuiltinTests {
  /// The results are what jq 1.8.2 gives.
  static let examples: [Example] = [
    ("map(length)", #"[null,-2,"é",[1],{}]"#, "[0,2,1,1,0]"),
    (
      #"keys, keys_unsorted, has("a"), ("c" | in({}))"#, #"{"b":1,"a":2}"#,
      #"["a","b"] ["b","a"] true false"#
    ),
    ("with_entries(.value += 1), map_values(empty)", #"{"a":1}"#, #"{"a":2} {}"#),
    ("from_entries", #"[{"name":"a","Value":1}]"#, #"{"a":1}"#),
    ("add, any, all, add(.[] * 2), any(. > 5)", "[1,2]", "3 true true 6 false"),
    ("[range(0, 1; 2, 3)], [range(1; 0; -0.5)]", "null", "[0,1,0,1,2,1,1,2] [1,0.5]"),
    ("sort", #"[{},[],"a",1,true,false,null]"#, #"[null,false,true,1,"a",[],{}]"#),
    (
      "sort_by(.[0]), min_by(.[0]), max_by(.[0])", #"[[1,"b"],[0],[1,"a"]]"#,
      #"[[0],[1,"b"],[1,"a"]] [0] [1,"a"]"#
    ),
    ("group_by(. % 2), unique, unique_by(. % 2)", "[3,2,1,3]", "[[2],[3,1,3]] [1,2,3] [2,3]"),
    ("reverse, flatten, flatten(1)", "[1,[2,[3]]]", "[[2,[3]],1] [1,2,3] [1,2,[3]]"),
    ("transpose, [combinations]", "[[1],[2,3]]", "[[1,2],[null,3]] [[1,2],[1,3]]"),
    (#"contains({a: ["b"]}), inside({})"#, #"{"a":["abc"]}"#, "true false"),
    (#"indices("aa"), index("a"), rindex("a")"#, #""éaaa""#, "[1,2] 1 3"),
    ("indices([1, 2]), indices(2), bsearch(0)", "[1,2,1,2]", "[0,2] [1,3] -1"),
    ("first, last, nth(1), nth(1; .[]), [skip(2; .[])]", "[1,2,3]", "1 3 2 2 [3]"),
    ("[limit(3; repeat(1))], first(1, error), isempty(empty)", "null", "[1,1,1] 1 true"),
    ("limit(-1; 1)", "null", "error: limit doesn't support negative count"),
    ("until(. > 9; . * 2), [while(. < 5; . * 2)]", "1", "16 [1,2,4]"),
    ("[recurse(.[]?; . != 2)], walk(numbers + 1 // .)", "[1,[2]]", "[[1,[2]],1,[2]] [2,[3]]"),
    (
      #"[paths], [paths(numbers)], getpath(["a", 0])"#, #"{"a":[1]}"#,
      #"[["a"],["a",0]] [["a",0]] 1"#
    ),
    (
      "del(.[0], .[1].a, .[-1:]), pick(.[1].b)", #"[0,{"a":1,"b":2},3]"#,
      #"[{"b":2}] [null,{"b":2}]"#
    ),
    ("setpath([1]; 2), delpaths([[0], [9]])", "[1]", "[1,2] []"),
    ("[.[] | scalars], map(values | type)", "[null,1,[]]", #"[null,1] ["number","array"]"#),
    (
      "map(tostring), tojson, (tojson | fromjson)", #"[1.50,"a"]"#,
      #"["1.50","a"] "[1.50,\"a\"]" [1.50,"a"]"#
    ),
    (#"map(try tonumber catch "no")"#, #"["-1.50","+.5"," 1","1x"]"#, #"[-1.50,0.5,"no","no"]"#),
    ("ascii_upcase, explode, (explode | implode)", #""aé""#, #""Aé" [97,233] "aé""#),
    (#"split(","), split("")"#, #"",a,""#, #"["","a",""] [",","a",","]"#),
    (#"join("-")"#, #"["a",1,null,true]"#, #""a-1--true""#),
    (#"trim, ltrimstr(" "), rtrimstr("a "), endswith(" ")"#, #"" a ""#, #""a" "a " " " true"#),
    ("floor, ceil, round, abs, pow(.; 2), (-. | sqrt)", "-2.25", "-3 -2 -2 2.25 5.0625 1.5"),
    ("IN(1, 2), IN(3, 4; 5)", "2", "true false"),
    ("INDEX(.[0]) as $i | JOIN($i; .[0] | tostring)", "[[1]]", "[[[1],[1]]]"),
    (
      "@csv, @tsv, @sh", #"[1,"a\"'\t",null]"#,
      #""1,\"a\"\"'\t\"," "1\ta\"'\\t\t" "1 'a\"'\\''\t' null""#
    ),
    (
      #"@html, @uri, (@uri | @urid), @json "x\(.)""#, #""<é '&""#,
      #""&lt;é &apos;&amp;" "%3C%C3%A9%20%27%26" "<é '&" "x\"<é '&\"""#
    ),
    ("map(@base64 | ., @base64d)", #"["a","ab","abc"]"#, #"["YQ==","a","YWI=","ab","YWJj","abc"]"#),
    (
      "1e15 * 10, 1e17 + 0, 1 / 3, 1e-5 + 0, infinite", "null",
      "1e+16 1e+17 0.3333333333333333 1e-05 1.7976931348623157e+308"
    ),
    ("tostream", #"{"a":[1,{}]}"#, #"[["a",0],1] [["a",1],{}] [["a",1]] [["a"]]"#),
    ("fromstream(tostream, (2 | tostream))", #"{"a":[1,{}]}"#, #"{"a":[1,{}]} 2"#),
    (
      ". as $value | 1 | fromstream(truncate_stream($value | tostream))", #"[[1],{"a":2}]"#,
      #"[1] {"a":2}"#
    ),
    (
      "frexp, modf, significand, logb, rint, (2 | lgamma_r)", "6.5",
      "[0.8125,3] [0.5,6] 1.625 2 6 [0,1]"
    ),
    (
      "ldexp(3; 2), scalb(3; 2), drem(7; 4), fdim(1; 2), copysign(2; -1), fma(2; 3; 4)", "null",
      "12 12 -1 0 -2 10"
    ),
    ("sinh, cosh, erf, expm1, j0, jn(1; 0)", "0", "0 1 0 0 1 0"),
    (#"builtins | any(. == "gsub/3"), any(startswith("_"))"#, "null", "true false"),
    ("ltrimstr(1)", #""a""#, "error: startswith() requires string inputs"),
    ("min_by(.)", "{}", "error: object ({}) and array ([]) cannot be iterated over"),
    ("sort_by(.)", "1", "error: Cannot iterate over number (1)"),
    ("nth(-1; 1)", "null", "error: nth doesn't support negative indices"),
    ("delpaths([1])", "null", "error: Path must be specified as array, not number"),
    ("getpath([range(20000)])", "null", "error: Path too deep"),
  ]

  @Test(arguments: examples)
  func agreesWithJQ(example: Example) throws {
    #expect(try outcome(of: example.program, on: example.input) == example.results)
  }
}
