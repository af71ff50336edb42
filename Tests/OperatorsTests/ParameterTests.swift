import Core
import JSON
import Operators
import Testing

struct ParameterTests {
  private let pipeline: Pipeline

  init() throws {
    pipeline = try Pipeline(
      ["params": ["n": 1, "text": "a", "any": .null], "source": "never"], limits: Limits())
  }

  @Test func textIsReadAsJSONUnlessTheDefaultIsAString() throws {
    let query = [("any", "[1]"), ("n", "2.5"), ("text", "42")]
    let values: JSON.Object = ["n": 2.5, "text": "42", "any": [1]]
    #expect(try pipeline.arguments(from: query) == pipeline.arguments(values: values))
  }

  @Test func argumentsAreEqualOnlyIfNoClientCouldTell() throws {
    #expect(try pipeline.arguments(from: []) == pipeline.arguments(from: [("n", "1")]))
    #expect(try pipeline.arguments(from: []) != pipeline.arguments(from: [("n", "1.0")]))
  }

  @Test(arguments: [("other", "1"), ("n", "true"), ("n", "\"1\""), ("n", "abc"), ("claims", "{}")])
  func anUnknownOrMistypedParameterIsRefused(name: String, text: String) {
    #expect(throws: ParameterError.self) { try pipeline.arguments(from: [(name, text)]) }
  }
}
