import Core
import JQ
import JSON

/// A program, its input, and its results as compact JSON with spaces between them.
typealias Example = (program: String, input: String, results: String)

func makeEvaluator(limits: Limits = Limits()) -> Evaluator {
  Evaluator(limits: limits, now: { 1.5 }, random: { 0.25 })
}

func results(of program: String, on input: JSON = .null, limits: Limits = Limits()) throws -> [JSON]
{
  try Program(program, variables: []).all(input, variables: [], in: makeEvaluator(limits: limits))
}

/// The results as an `Example` has them, or the message of the error after "error: ".
func outcome(of program: String, on input: String = "null", limits: Limits = Limits()) throws
  -> String
{
  do {
    return try results(of: program, on: parse(input), limits: limits).map(\.description).joined(
      separator: " ")
  } catch let error as RuntimeError {
    return "error: \(error.message)"
  }
}

func parse(_ text: String) throws -> JSON {
  try JSON(parsing: Array(text.utf8)[...], maxDepth: 256)
}
