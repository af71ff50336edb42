import Testing

struct TextTests {
  /// The results are what jq 1.8.2 gives.
  static let examples: [Example] = [
    (
      "tojson", "[1e2,100e-2,0.0000001,0.000001,12e3,-1.5E-9,0e0,1e1000]",
      #""[1E+2,1.00,1E-7,0.000001,1.2E+4,-1.5E-9,0,1E+1000]""#
    ),
    (
      ".[] * 1", "[1.5e16,1.5e17,1e31,0.0001,0.00001,5e-324,1.2345678901234567e31]",
      "15000000000000000 1.5e+17 1e+31 0.0001 1e-05 5e-324 12345678901234567000000000000000"
    ),
    ("., tojson", #""\u007f""#, #""\u007f" "\"\\u007f\"""#),
    (
      ".[] | fromjson | tojson", #"["nan","[.5,+1,01]","-Infinity","{\"a\":[nan]}"]"#,
      #""null" "[0.5,1,1]" "-1.7976931348623157e+308" "{\"a\":[null]}""#
    ),
    (
      "fromjson", #""[1,\n x]""#,
      "error: Invalid numeric literal at line 2, column 3 (while parsing '[1,\n x]')"
    ),
    (
      "fromjson", #""{\"a\":1""#,
      #"error: Unfinished JSON term at EOF at line 1, column 6 (while parsing '{"a":1')"#
    ),
    (
      "fromjson", #""{'a':1}""#,
      #"error: Invalid string literal; expected ", but got ' at line 1, column 5 (while parsing '{'a':1}')"#
    ),
    (
      "fromjson", #""[1 2]""#,
      "error: Expected separator between values at line 1, column 5 (while parsing '[1 2]')"
    ),
    (
      "fromjson", #""{\"a\":1,}""#,
      #"error: Expected another key-value pair at line 1, column 8 (while parsing '{"a":1,}')"#
    ),
    ("fromjson", #""1 2""#, "error: Unexpected extra JSON values (while parsing '1 2')"),
    (
      "fromjson", #""\"\\q\"""#,
      #"error: Invalid escape at line 1, column 4 (while parsing '"\q"')"#
    ),
    ("fromjson", #""""#, "error: Expected JSON value (while parsing '')"),
    (
      "map(tonumber | tojson)", #"["NaN","-inf","-0"]"#,
      #"["null","-1.7976931348623157e+308","-0"]"#
    ),
    ("@base64d", #""YWJjZ""#, #"error: string ("YWJjZ") trailing base64 byte found"#),
    (#""é" * 20 | -."#, "null", #"error: string ("éééééééééééé...") cannot be negated"#),
    ("[range(30)] | -.", "null", "error: array ([0,1,2,3,4,5,6,7,8,9,10,1...]) cannot be negated"),
    (
      #"{a: "b" * 40} | -."#, "null",
      #"error: object ({"a":"bbbbbbbbbbbbbbbbbbb...}) cannot be negated"#
    ),
    (#""ab" * 2e9"#, "null", "error: Repeat string result too long"),
  ]

  @Test(arguments: examples)
  func agreesWithJQ(example: Example) throws {
    #expect(try outcome(of: example.program, on: example.input) == example.results)
  }
}
