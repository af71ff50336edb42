import Core
import JSON
import Operators
import Testing

struct DefinitionTests {
  private func refusal(of definition: JSON) throws -> DefinitionError {
    try #require(throws: DefinitionError.self) { try Pipeline(definition, limits: Limits()) }
  }

  @Test(arguments: try Case.load("invalid/definitions"))
  func isRefusedWithItsPointer(_ example: Case) throws {
    let error = try refusal(of: example.json["definition"] ?? .null)
    let expected = try #require(example.json["pointer"]?.string)
    #expect("\(error.pointer)/".hasPrefix("\(expected)/"), "\(error)")
  }

  @Test(
    arguments: [
      (["debonce": "1s"], #"Did you mean "debounce"?"#),
      (["debounce": ["for": "1s", "flsuh": true]], #"Did you mean "flush"?"#),
      ("eraseToAnyPublisher", "pipelines are untyped."),
      ("receive(on:)", "Weir schedules pipelines itself."),
      (["just": 1], #"Use it as a "source"."#),
      ("map", #"as in {"map":". * 2"}."#),
    ] as [(JSON, String)])
  func aRefusalSaysWhatToDo(stage: JSON, advice: String) throws {
    #expect(try refusal(of: pipeline("never", stage)).message.hasSuffix(advice))
  }

  @Test func theFingerprintFollowsOnlyWhatChangesARun() throws {
    let fingerprints = try [
      #"{"source": {"just": 1}, "operators": ["encode"]}"#,
      #"{"operators": ["encode"], "description": "Text", "source": {"just": 1}}"#,
      #"{"source": {"just": 1.0}, "operators": ["encode"]}"#,
    ].map { try Pipeline(JSON(text: $0), limits: Limits()).fingerprint }
    #expect(fingerprints[0] == fingerprints[1])
    #expect(fingerprints[0] != fingerprints[2])
  }
}
