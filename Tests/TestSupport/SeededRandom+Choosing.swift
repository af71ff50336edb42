package import Core

extension SeededRandom {
  package mutating func number(in range: ClosedRange<Int>) -> Int {
    Int.random(in: range, using: &self)
  }

  package mutating func chance(oneIn count: Int) -> Bool { number(in: 1...count) == 1 }

  /// One of the choices, of which there must be at least one.
  package mutating func pick<Choice>(_ choices: [Choice]) -> Choice {
    choices[number(in: 0...choices.count - 1)]
  }
}
