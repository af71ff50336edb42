import Broker
import Core
import JSON
import Operators
import Simulation
import TestSupport
import Testing

struct SimulatorTests {
  func simulate(_ scenario: JSON, library: [String: JSON] = [:]) throws -> JSON {
    let pipelines = Dictionary(uniqueKeysWithValues: library.map { (name($0), $1) })
    let scenario = try Scenario(DefinitionNode(scenario), limits: Limits())
    return try Simulator.run(scenario, limits: Limits(), library: Definitions(pipelines: pipelines))
      .json
  }

  @Test(
    arguments: try Fixture.paths(in: "Tests/Cases")
      + Fixture.paths(in: "Tests/OperatorsTests/Cases"))
  func everyCaseHolds(in path: String) throws {
    let json = try JSON(parsing: ArraySlice(Fixture.text(at: path).utf8), maxDepth: 256)
    for node in try DefinitionNode(json).elements() {
      let test = try TestCase(node, limits: Limits())
      if let fault = test.fault(limits: Limits()) { Issue.record("\(test.name)\n\(fault)") }
    }
  }

  @Test(
    arguments: [
      ([:], ""),
      (["pipeline": "missing"], "/pipeline"),
      (["pipeline": ["source": "nver"]], "/pipeline/source"),
      (["pipeline": ["source": "never"], "params": ["n": 1]], "/params"),
      (["pipeline": ["source": "never", "params": ["n": "a"]], "params": ["n": 1]], "/params"),
      (["pipeline": ["source": "never"], "untill": 5], "/untill"),
      (["pipeline": ["source": "never"], "until": 1e300], "/until"),
      (["pipeline": ["source": "never"], "subjects": ["a": ["kind": 1]]], "/subjects/a/kind"),
      (
        [
          "pipeline": ["source": "never"],
          "script": [["at": 2, "cancel": true], ["at": 1, "request": 1]],
        ], "/script/1"
      ),
      (["pipeline": ["source": "never"], "script": [["at": 0, "value": 1]]], "/script/0"),
      (
        ["pipeline": "a", "pipelines": ["a": ["source": ["pipeline": "a"]]]],
        "/pipelines/a/source/pipeline"
      ),
    ] as [(JSON, String)])
  func aMistakeIsPointedAt(scenario: JSON, pointer: String) {
    do {
      _ = try simulate(scenario)
      Issue.record("It was accepted.")
    } catch SimulationError.invalid(let error) {
      #expect(error.pointer == pointer)
    } catch {
      #expect((error as? DefinitionError)?.pointer == pointer)
    }
  }

  @Test func aScenariosPipelinesMayComeInAnyOrderAndReplaceTheLibrarys() throws {
    let reply = try simulate(
      [
        "pipeline": "outer",
        "pipelines": ["inner": ["source": ["pipeline": "last"]], "last": ["source": ["just": 2]]],
      ],
      library: ["outer": ["source": ["pipeline": "inner"]], "inner": ["source": ["just": 1]]])
    #expect(reply["events"] == [["at": 0, "value": 2], ["at": 0, "finish": true]])
  }

  @Test func aSeedRepeatsItsRandomNumbers() throws {
    let replies = try [1, 1, 2].map {
      try simulate(["pipeline": ["source": ["just": ["$jq": "random"]]], "seed": JSON($0)])
    }
    #expect(replies[0] == replies[1] && replies[0] != replies[2])
  }

  @Test func aSharedRunIsTracedToo() throws {
    let reply = try simulate(["pipeline": ["source": ["just": 1], "share": true], "trace": true])
    #expect(reply["stages"] == [["pointer": "/source", "events": try #require(reply["events"])]])
  }

  @Test func aRunThatNeverRestsIsStopped() {
    let pipeline: JSON = [
      "source": ["timer": "1ms"], "operators": [["filter": "last(range(300000)) < 0"]],
    ]
    #expect(throws: SimulationError.self) { try simulate(["pipeline": pipeline]) }
  }

  @Test func aFailingCaseShowsBothTimelines() throws {
    let json: JSON = [
      "name": "n", "pipeline": ["source": ["sequence": [1, 2]]],
      "expect": [["at": 0, "value": 1], ["at": 10, "value": 2]],
    ]
    let fault = try TestCase(DefinitionNode(json), limits: Limits()).fault(limits: Limits())
    #expect(
      fault == """
          ms  expected  actual
           0  value 1   value 1
        !  0  -         value 2
        !  0  -         finish
        ! 10  value 2   -
        """)
  }
}
