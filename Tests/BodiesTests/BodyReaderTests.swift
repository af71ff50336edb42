import Bodies
import Core
import Testing

struct BodyReaderTests {
  @Test(arguments: [json, "Application/JSON ; charset=UTF-8", "application/cloudevents+json"])
  func jsonIsExactlyOneValue(type: String) throws {
    #expect(try publish("[1,\r\n 2]\r\n".bytes, type) == ["[1,2]"])
    let error = try #require(throws: BodyError.self) { try publish("1\n2\n".bytes, type) }
    #expect(error.kind == .invalidJSON && error.message.contains(ndjson))
  }

  @Test(arguments: [
    nil, "", ndjson, "application/jsonl", "text/plain;charset=UTF-8", "application/octet-stream",
    form,
  ])
  func otherTypesAreSequences(type: String?) throws {
    let body = "\r\n{\r\n  \"a\": [ 1 ]\r\n}\r\n\r\n \n[2] \"x y\"\t3.5\nnull"
    #expect(try publish(body.bytes, type) == [#"{"a":[1]}"#, "[2]", #""x y""#, "3.5", "null"])
  }

  @Test(arguments: ["application/xml", "multipart/form-data; boundary=x", "+json", "text/plainer"])
  func anyOtherTypeIsRefusedBeforeTheBody(type: String) {
    let error = #expect(throws: BodyError.self) {
      try BodyReader(contentType: type.bytes[...], contentEncoding: nil, as: nil, limits: Limits())
    }
    #expect(error?.kind == .unsupportedMediaType)
  }

  @Test(arguments: [
    ("room=lab&c=21.5\r\n", #"{"room":"lab","c":"21.5"}"#),
    ("a+b=x+y%2B%26%3D&%C3%A9=%E2%82%AC", #"{"a b":"x y+&=","é":"€"}"#),
    ("t=1&u=&t=2&t=3", #"{"t":["1","2","3"],"u":""}"#),
    ("&flag&&=a=b&p=100%&q=%22", #"{"flag":"","":"a=b","p":"100%","q":"\""}"#),
    ("\u{e9}=1&e\u{301}=2", "{\"\u{e9}\":\"1\",\"e\u{301}\":\"2\"}"),
    (#" {"q": "a=1+2"}"#, #"{"q":"a=1+2"}"#),
    (#"["a=b"]"#, #"["a=b"]"#),
    (#""a=b""#, #""a=b""#),
    ("1e+2", "1e+2"),
  ])
  func onlyARealFormBecomesAnObject(body: String, value: String) throws {
    #expect(try publish(body.bytes, form) == [value])
  }

  @Test(arguments: [
    (Interpretation.text, " {\"é=1\r\n\0", [#"" {\"é=1\r\n\u0000""#]),
    (.lines, "a=1\r\n\r\n 2 \n\"c\"\n", [#""a=1""#, #""""#, #"" 2 ""#, #""\"c\"""#]),
    (.lines, "\n", [#""""#]),
    (.items, #"[1, [2], {"a": "="}]"#, ["1", "[2]", #"{"a":"="}"#]),
  ])
  func asOverridesTheType(interpretation: Interpretation, body: String, values: [String]) throws {
    for type in [json, form, "application/xml"] {
      #expect(try publish(body.bytes, type, as: interpretation) == values)
    }
  }

  @Test func aRequestKeepsItsExactBodyAndItsHeadersLessCredentials() throws {
    let headers = [
      ("Via", "a"), ("Cookie", "c"), ("X-Sig", "A"), ("AUTHORIZATION", "t"), ("via", "b"),
    ]
    #expect(
      try publish("\u{feff}{ }\n".bytes, json, as: .request, headers: headers)
        == [#"{"headers":{"via":"a, b","x-sig":"A"},"body":"\#u{feff}{ }\n"}"#])
  }

  @Test(arguments: [
    ("text/plain", "hello world", 1, 1), (form, "'{\"url\":\"/?a=b\"}'", 1, 1),
    (form, "{a=1}", 1, 2), (json, "{\r\n  \"a\": 1,\r\n  \"b\": ?\r\n}", 3, 8),
    (ndjson, "1\n\n2\n[3, ?]\n4\n", 4, 5), (json, "\u{feff}?", 1, 1),
  ])
  func brokenJSONIsLocatedAndNeverTakenAsText(type: String, body: String, line: Int, column: Int) {
    let error = #expect(throws: BodyError.self) { try publish(body.bytes, type) }
    #expect(error?.kind == .invalidJSON && error?.line == line && error?.column == column)
    #expect(error?.message.hasPrefix("Line \(line), column \(column): ") == true)
    #expect(error?.message.contains("as=text") == true)
  }

  @Test(arguments: [
    ("", nil), ("\u{feff}", nil), (" \r\n\n", nil), ("", Interpretation.text), ("", .lines),
    ("", .request), ("[ ]", .items),
  ])
  func aBodyWithNothingToPublishIsRefused(body: String, interpretation: Interpretation?) {
    let error = #expect(throws: BodyError.self) { try publish(body.bytes, as: interpretation) }
    #expect(error?.kind == .badRequest)
  }

  @Test(arguments: [
    (json, nil, "[ 1234567, 123456 ]", nil),
    (json, nil, "[1234567,1234567]", BodyError.Kind.tooLarge),
    (ndjson, nil, "1 1234567890123456", nil),
    (ndjson, nil, "1 12345678901234567", .tooLarge),
    (ndjson, nil, "1" + String(repeating: " ", count: 64), .tooLarge),
    (form, nil, "a=%312345678", nil),
    (form, nil, "a=123456789", .tooLarge),
    (json, Interpretation.text, "12345678901234", nil),
    (json, .text, "1234567890123\n", .tooLarge),
    (json, .lines, "1\n123456789012345", .tooLarge),
    (json, .request, "1", .tooLarge),
    (json, nil, "[[[1]]]", .invalidJSON),
    (json, .items, "[[[1]]]", nil),
    (json, .items, "[[[[1]]]]", .invalidJSON),
  ])
  func limitsApplyToValuesAsTheyAreStored(
    type: String, interpretation: Interpretation?, body: String, refusal: BodyError.Kind?
  ) {
    do {
      _ = try publish(body.bytes, type, as: interpretation, limits: .tight)
      #expect(refusal == nil)
    } catch {
      #expect(error.kind == refusal)
    }
  }

  @Test func aDocumentIsOneValueWhateverTheType() throws {
    func document(_ body: [UInt8]) throws -> String {
      let type = "image/png".bytes[...]
      return String(
        utf8: try BodyReader.document(
          in: body[...], encoding: BodyEncoding(contentType: type, contentEncoding: nil),
          limit: Limits.tight.body, limits: .tight))
    }
    #expect(try document("\u{feff}{ \"é\": 1 }\r\n".littleEndian) == #"{"é":1}"#)
    for body in ["", "1 2", "a=1", "[[[1]]]"] {
      #expect(throws: BodyError.self) { try document(body.bytes) }
    }
  }
}
