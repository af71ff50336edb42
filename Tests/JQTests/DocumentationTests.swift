import FoundationEssentials
import Testing

/// Runs the examples on the page about expressions.
struct DocumentationTests {
  static let examples: [Example] = {
    let page = URL(filePath: #filePath).appending(path: "../../../docs/expressions.md")
    let text = FileManager.default.contents(atPath: page.standardized.path) ?? Data()
    var examples: [Example] = []
    var program = ""
    var input = "null"
    for line in String(decoding: text, as: UTF8.self).split(separator: "\n") {
      let rest = String(line.dropFirst("# output: ".count))
      if line.hasPrefix("# input:") {
        input = rest
      } else if line.hasPrefix("# output:") {
        examples.append((program, input, rest))
      } else {
        program = String(line)
        input = "null"
      }
    }
    return examples
  }()

  @Test func findsTheExamples() { #expect(Self.examples.count > 10) }

  @Test(arguments: examples)
  func tellsTheTruth(example: Example) throws {
    #expect(try outcome(of: example.program, on: example.input) == example.results)
  }
}
