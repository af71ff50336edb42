import Core
import JSON
import Operators
import Signals
import Streams
import Testing

struct TraceTests {
  private func trace(_ definition: JSON) throws -> [String] {
    let pipeline = try Pipeline(definition, limits: Limits())
    var heard: [String: [String]] = [:]
    let run = pipeline.start(
      pipeline.defaultArguments, in: FakeEnvironment(),
      trace: { heard[$0, default: []].append(Self.word(for: $1)) }, wake: {})
    for _ in 0..<20 { _ = run.poll(demand: true) }
    return pipeline.stagePointers.map { ([$0] + heard[$0, default: []]).joined(separator: " ") }
  }

  private static func word(for event: RunEvent) -> String {
    switch event {
    case .value(let item): item.value.description
    case .signal(.warning): "warning"
    case .signal(.completion(.finished)): "finish"
    case .signal(.completion(.failure)): "fail"
    default: "other"
    }
  }

  @Test func eachStageReportsWhatItEmitsAndTheWarningsFromWithinIt() throws {
    let inner = pipeline(["just": ["$jq": "."]], ["map": ". + 1"])
    let stages = try trace(pipeline(["sequence": [1, "x"]], ["flatMap": inner], "count"))
    #expect(
      stages == [
        #"/source 1 "x" finish"#, "/operators/0 2 warning finish", "/operators/1 1 finish",
      ]
    )
  }

  @Test func aFailureAtSubscriptionIsReportedOnce() throws {
    let stages = try trace(pipeline(["fail": "no"], ["replaceError": 0]))
    #expect(stages == ["/source fail", "/operators/0 0 finish"])
  }

  @Test func aStageThatIsCancelledReportsNoCompletion() throws {
    let stages = try trace(pipeline(["sequence": [1, 2]], ["prefix": 1]))
    #expect(stages == ["/source 1", "/operators/0 1 finish"])
  }
}
