import JSON

extension [Node] {
  var areSingular: Bool { allSatisfy(\.isSingular) }

  /// Visits every choice of one result from each node. The first node changes most slowly.
  func eachCombination(
    _ input: JSON, _ context: Context, _ body: ([JSON]) throws(Fault) -> Void
  ) throws(Fault) {
    try context.meter.spend(steps: 2)
    var chosen: [JSON] = []
    func chooseRest() throws(Fault) {
      let count = chosen.count
      defer { chosen.removeLast(chosen.count - count) }
      while chosen.count < self.count, self[chosen.count].isSingular {
        guard let result = try self[chosen.count].first(input, context) else { return }
        chosen.append(result)
      }
      guard chosen.count < self.count else { return try body(chosen) }
      try self[chosen.count].each(input, context) { result throws(Fault) in
        chosen.append(result)
        try chooseRest()
        chosen.removeLast()
      }
    }
    try chooseRest()
  }
}
