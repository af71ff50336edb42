import Core
import JSON
import Operators
import Signals
import Streams
import Testing

struct TransformTests {
  private let environment = FakeEnvironment()

  private func stateless(_ definition: JSON) throws -> StatelessPipeline? {
    try Pipeline(definition, limits: environment.limits).stateless
  }

  private func makeTransform(_ definition: JSON) throws -> Transform {
    let pipeline = try Pipeline(definition, limits: environment.limits)
    return try #require(pipeline.stateless).instantiate(
      pipeline.arguments(from: []), in: environment)
  }

  /// Values as their text, and errors as their kind and code.
  private func apply(_ transform: Transform, to text: String) throws -> [String] {
    var outputs: [Transform.Output] = []
    let publication = environment.publication(Array(text.utf8), to: try #require(Name("a")))
    #expect(transform.apply(to: publication, into: &outputs) > 0)
    return outputs.map { output in
      switch output {
      case .value(let bytes): String(utf8: bytes)
      case .warning(let error): "warning \(error.code)"
      case .failure(let error): "failure \(error.code)"
      }
    }
  }

  @Test func onlyASubjectWithForgetfulOperatorsIsStateless() throws {
    #expect(try stateless(pipeline(["subject": "a"], ["tryMap": "."], "encode", "decode")) != nil)
    #expect(try stateless(pipeline(["subject": "a"], "removeDuplicates")) == nil)
    #expect(try stateless(pipeline(["just": 1], ["map": "."])) == nil)
  }

  @Test func nowAndRandomAreNotDeterministic() throws {
    let stages: [JSON] = [["map": "."], ["map": "now"], ["replaceNil": ["$jq": "random"]]]
    let answers = try stages.map { try stateless(pipeline(["subject": "a"], $0))?.isDeterministic }
    #expect(answers == [true, false, false])
  }

  @Test func theQueryHoldsTheSourcesOptions() throws {
    let source: JSON = ["name": ["$jq": #""a." + "b""#], "buffer": 1, "from": "-2"]
    let query = try makeTransform(pipeline(["subject": source])).queries[0]
    #expect(query.pattern.description == "a.b")
    #expect(query.options == ReadOptions(buffer: 1, from: .last(2)))
  }

  @Test func resultsAndWarningsComeInOrderAndNothingFollowsAFailure() throws {
    let plain = try makeTransform(pipeline(["subject": "a"], ["map": ".[]"], ["map": ". + 1"]))
    #expect(try apply(plain, to: #"[1,"x",2]"#) == ["2", "warning expression", "3"])
    let trying = try makeTransform(pipeline(["subject": "a"], ["map": ".[]"], ["tryMap": ". + 1"]))
    #expect(try apply(trying, to: #"[1,"x",2]"#) == ["2", "failure expression"])
  }

  @Test func anEnvelopeAndAFilterKeepTheBytes() throws {
    let transform = try makeTransform(
      pipeline(["subject": ["name": "*", "envelope": true]], ["filter": ".value"]))
    #expect(try apply(transform, to: #""\/""#) == [#"{"subject":"a","time":0,"value":"\/"}"#])
  }

  @Test(arguments: ["range(.) | 100", #"range(.) | select(. > 1000)"#])
  func aValueThatMapsMultiplyTooFarIsSkippedAsAWhole(last: String) throws {
    environment.limits.expressionSteps = 5000
    let spread: JSON = ["map": ". as $n | range(.) | $n"]
    let transform = try makeTransform(
      pipeline(["subject": "a"], spread, spread, spread, ["map": .string(last)]))
    #expect(try apply(transform, to: "100") == ["warning limit"])
    #expect(try apply(transform, to: "0") == [])
  }
}
