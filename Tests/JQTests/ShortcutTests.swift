import Core
import JQ
import JSON
import TestSupport
import Testing

/// Running on text must give what running on the parsed value gives.
struct ShortcutTests {
  private static let names = ["a", "b", "long_name_of_a_member", "é"]
  private static let values = [
    "1", "1.50", "-0", "1E400", "12345678901234567890", "0", "true", "false", "null", #""""#,
    #""text, with } and ]""#, #""\u00e9\\""#, #""a\"b, and then some""#, "\"\u{7f}\"",
    #""\/ \ud800""#,
    #""ééééé#ééé""#, "[]", "[1,[2,3],\"]\"]", "{}", #"{"a":1,"a":{"b":"}"}}"#,
  ]
  private static let tails = [
    "length", "max", "tostring", "not", "empty", "error", ". / 3", "nan", "[. * 0.1]", ". * 1e17",
  ]

  private func term(_ random: inout SeededRandom, depth: Int) -> String {
    switch random.number(in: 0...(depth > 0 ? 6 : 3)) {
    case 0: random.pick(["1", "\"x\"", "null", "$v"])
    case 1...3: ".\"\(random.pick(Self.names))\""
    case 4: "(\(term(&random, depth: depth - 1)) | \(random.pick(Self.tails)))"
    default:
      "(\(term(&random, depth: depth - 1)) \(random.pick(["and", "or", "+", "-", "<", "=="])) \(term(&random, depth: depth - 1)))"
    }
  }

  private func input(_ random: inout SeededRandom) -> [UInt8] {
    guard !random.chance(oneIn: 10) else { return Array(random.pick(Self.values).utf8) }
    let members = (0..<random.number(in: 0...6)).map { _ in
      "\"\(random.chance(oneIn: 40) ? #"\u0061"# : random.pick(Self.names + ["", "c"]))\":\(random.pick(Self.values))"
    }
    return Array("{\(members.joined(separator: ","))}".utf8)
  }

  /// The text of a result, and what a later stage would make of it.
  private func observe(_ value: JSON?) -> String {
    value.map { "\($0) \(String(utf8: $0.canonicalText))" } ?? "nothing"
  }

  @Test(arguments: 1...4) func agreesWithTheGeneralWay(seed: Int) throws {
    var random = SeededRandom(seed: seed)
    var limits = Limits()
    if seed == 4 {
      limits.value = 60
      limits.jsonDepth = 2
    }
    let evaluator = makeEvaluator(limits: limits)
    var taken = 0
    for _ in 0..<1000 {
      let source =
        random.chance(oneIn: 2)
        ? term(&random, depth: 3)
        : "{a, \"k\\n\": \(term(&random, depth: 2)), z: \(term(&random, depth: 1))}"
      let program = try Program(source, variables: ["v"])
      let text = input(&random)
      let general: String
      do throws(RuntimeError) {
        general = observe(try program.first(JSON(minified: text), variables: [2], in: evaluator))
      } catch {
        general = error.message
      }
      let short: String
      do throws(RuntimeError) {
        switch try program.result(forText: text, variables: [2], in: evaluator) {
        case .none: continue
        case .nothing: short = observe(nil)
        case .value(let value): short = observe(value)
        case .text(let result):
          short = observe(JSON(minified: result))
          #expect(JSON(minified: result).encoded == result)
        }
      } catch {
        short = error.message
      }
      taken += 1
      #expect(short == general, "\(source) on \(String(utf8: text))")
    }
    #expect(taken > 500)
  }

  @Test(arguments: tails + [".", "$v", ". + 1"])
  func anObjectAroundAScalarIsWhatTheGeneralWayGives(member: String) throws {
    let evaluator = makeEvaluator(limits: Limits())
    let program = try Program("{key: $v, total: (\(member))}", variables: ["v"])
    for input in Self.values.map({ JSON(minified: Array($0.utf8)) })
    where program.mayRun(onScalar: input) {
      let general = Result { try program.first(input, variables: ["k"], in: evaluator) }
      do throws(RuntimeError) {
        switch try program.result(forScalar: input, variables: ["k"], in: evaluator) {
        case .text(let text): #expect(observe(JSON(minified: text)) == observe(try? general.get()))
        case .nothing: #expect(observe(try? general.get()) == observe(nil))
        case .value, nil: break
        }
      } catch {
        #expect(throws: RuntimeError.self) { try general.get() }
      }
    }
  }

  @Test(arguments: [".", ".a, .b", "length", ".a + .", "{a, b: .}", ".a | now", ".[0]"])
  func aProgramThatSeesMoreHasNone(source: String) throws {
    #expect(try !Program(source, variables: []).mayRunOnText)
  }
}
