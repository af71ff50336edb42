extension Loop {
  /// Asks a question of values on any loops, and gathers the answers, in order, back on this one.
  package func ask<Target, Answer: Sendable>(
    _ targets: [LoopBound<Target>], _ question: @escaping @Sendable (Target) -> Answer,
    then completion: @escaping ([Answer]) -> Void
  ) {
    guard !targets.isEmpty else { return completion([]) }
    var answers = [Answer?](repeating: nil, count: targets.count)
    var awaited = targets.count
    func receive(_ index: Int, _ answer: Answer) {
      answers[index] = answer
      awaited -= 1
      if awaited == 0 { completion(answers.compactMap { $0 }) }
    }
    let gather = LoopBound(receive, on: self)
    for (index, target) in targets.enumerated() {
      target.send { target in
        let answer = question(target)
        gather.send { $0(index, answer) }
      }
    }
  }
}
