import Access
import Bodies
import Broker
import Core
import JSON
import Operators
import Simulation

/// Low enough that an input that runs into them is quick.
let limits = {
  var limits = Limits()
  (limits.expressionSteps, limits.expressionMemory) = (20_000, 1 << 20)
  (limits.value, limits.runMemory, limits.memory) = (64 << 10, 1 << 20, 4 << 20)
  return limits
}()

/// Whatever a body's reader accepts is minified JSON, and comes through being read and written.
func fuzzJSON(_ input: [UInt8]) {
  let types = [
    "", "application/json", "application/x-www-form-urlencoded", "text/plain; charset=windows-1252",
  ]
  guard let choice = input.first.map(Int.init) else { return }
  let interpretations = [nil] + Interpretation.allCases
  let reader = try? BodyReader(
    contentType: ArraySlice(types[choice % types.count].utf8), contentEncoding: nil,
    as: interpretations[choice / types.count % interpretations.count], limits: limits)
  guard let values = try? reader?.values(in: input.dropFirst(), headers: { [] }) else { return }
  for value in values {
    precondition((try? Minifier.single(value, maxDepth: limits.jsonDepth)) == Array(value))
    let written = JSON(minified: Array(value)).encoded
    precondition(JSON(minified: written).encoded == written)
  }
}

/// A program, a zero byte, and its input.
func fuzzJQ(_ input: [UInt8]) {
  let source = input.prefix { $0 != 0 }
  let value = try? JSON(parsing: input.dropFirst(source.count + 1), maxDepth: limits.jsonDepth)
  let fallback: JSON = ["a": [1, 2.5, "x", .null], "b": ["c": "déjà vu"]]
  simulate([
    "pipeline": [
      "source": ["just": value ?? fallback], "operators": [["map": .string(String(utf8: source))]],
    ]
  ])
}

/// A test case: definitions of subjects and pipelines, which are then run.
func fuzzDefinitions(_ input: [UInt8]) {
  guard let json = try? JSON(parsing: input[...], maxDepth: limits.jsonDepth) else { return }
  simulate(json)
}

private func simulate(_ json: JSON) {
  guard let scenario = try? Scenario(DefinitionNode(json), limits: limits),
    let transcript = try? Simulator.run(scenario, limits: limits)
  else { return }
  precondition(
    (try? Minifier.single(transcript.json.encoded[...], maxDepth: 2 * limits.jsonDepth)) != nil)
}

/// A token as it is, and then the input as signed claims, which gets past the signature.
func fuzzTokens(_ input: [UInt8]) {
  let (secret, now) = (Array("secret".utf8), Timestamp(microseconds: 1 << 50))
  let verifier = TokenVerifier(secret: secret)
  precondition((try? verifier.verify(input[...], at: now)) == nil)
  guard let claims = try? JSON(parsing: input[...], maxDepth: 64).object else { return }
  let token = WebToken.signing(claims, with: secret)
  guard let grant = try? verifier.verify(ArraySlice(token.utf8), at: now) else {
    return
  }
  precondition(!grant.isAdmin && grant.expiry ?? .never > now)
  precondition(
    grant.rights.flatMap { try? Rights($0.json, ignoringUnknown: false) } == grant.rights)
}
