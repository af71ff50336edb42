import Core
import HTTP
import Testing

struct MessageTests {
  @Test func aCookieIsFoundByItsWholeNameInAnyOfItsHeaders() throws {
    let headers = [("cookie", "my_id=1; ID=2; id"), ("Cookie", #"a=b;id = "x=y" ; id=4"#)]
    let head = try #require(RequestHead(method: .get, target: "/", headers: headers))
    #expect(head.cookie(named: "id").map { String(utf8: $0) } == "x=y")
    #expect(head.cookie(named: "d") == nil)
  }

  @Test func aHeadIsMadeFromItsParts() throws {
    let headers = [("Host", "h:1"), ("A", " x: y "), ("empty", ""), ("a", "z")]
    let head = try #require(RequestHead(method: .get, target: "/p?k=a+b", headers: headers))
    #expect(String(utf8: head.path) == "/p" && head.query["k"] == "a b")
    #expect(head.host.map { String(utf8: $0) } == "h:1" && head.contentType == nil)
    #expect(head[header: "a"].map { String(utf8: $0) } == "x: y")
    #expect(head.list(header: "a").map { String(utf8: $0) } == "x: y, z")
    #expect(head[header: "empty"]?.isEmpty == true && head[header: "b"] == nil)
    #expect(head.headers.map(\.name) == ["Host", "A", "empty", "a"])
  }

  @Test(arguments: [("", "x"), ("a b", "x"), ("a:", "x"), ("a", "x\r\nb: y")])
  func aHeadRefusesAFieldThatCouldBeReadAsAnother(name: String, value: String) {
    #expect(RequestHead(method: .get, target: "/", headers: [(name, value)]) == nil)
  }

  @Test func responseHeadersCanBeListed() {
    let headers: Headers = ["A": "b: c", "D": ""]
    #expect(headers.fields.map { "\($0.name)=\($0.value)" } == ["A=b: c", "D="])
  }

  @Test func aPayloadSharesOneBufferForAFraming() {
    enum Doubled: PayloadFraming {
      static func frame(_ bytes: [UInt8]) -> [UInt8] { bytes + bytes }
    }
    enum Reversed: PayloadFraming {
      static func frame(_ bytes: [UInt8]) -> [UInt8] { bytes.reversed() }
    }
    let payload = Payload([1, 2])
    let first = payload.framed(by: Doubled.self)
    let second = payload.framed(by: Doubled.self)
    let isShared = first.span.isIdentical(to: second.span)
    #expect(first == [1, 2, 1, 2] && isShared)
    #expect(payload.framed(by: Reversed.self) == [2, 1])
  }
}
