import JSON

/// What follows `as`: one way to take a value apart, or several joined by `?//`.
struct Pattern {
  /// One alternative, flattened into lookups. Part 0 is the whole value, and each lookup indexes an
  /// earlier part to make the next.
  struct Shape {
    var lookups: [(part: Int, key: Node)] = []
    /// The part that each variable takes, by its place in the pattern. The others are null.
    var parts: [Int: Int] = [:]
  }

  let variableCount: Int
  private let shapes: [Shape]
  /// Whether a value always matches exactly once, or fails.
  let isSingular: Bool

  init(shapes: [Shape], variableCount: Int) {
    self.shapes = shapes
    self.variableCount = variableCount
    isSingular = shapes.count == 1 && shapes[0].lookups.allSatisfy { $0.key.constant != nil }
  }

  /// Runs `body` with the variables bound. If either fails, the next shape is tried.
  func match(
    _ value: JSON, _ context: Context, _ body: (Context) throws(Fault) -> Void
  ) throws(Fault) {
    if isSingular { return try body(binding(value, in: context)) }
    for (number, shape) in shapes.enumerated() {
      do {
        return try match(shape, parts: [value], context, body)
      } catch {
        guard number < shapes.count - 1 else { throw error }
        _ = try error.caught(context.meter)
      }
    }
  }

  /// Binds the variables of a singular pattern, and returns the new context.
  func binding(_ value: JSON, in context: Context) throws(Fault) -> Context {
    if shapes[0].lookups.isEmpty { return context.binding(.value(value)) }
    var bound = context
    try match(shapes[0], parts: [value], context) { bound = $0 }
    return bound
  }

  private func match(
    _ shape: Shape, parts: [JSON], _ context: Context, _ body: (Context) throws(Fault) -> Void
  ) throws(Fault) {
    guard parts.count > shape.lookups.count else {
      let (part, key) = shape.lookups[parts.count - 1]
      return try key.each(parts[part], context) { key throws(Fault) in
        try context.meter.spend(steps: parts.count)
        let found = try parts[part].indexed(by: key, context.meter)
        try match(shape, parts: parts + [found], context, body)
      }
    }
    try context.meter.spend(steps: variableCount)
    var bound = context
    for variable in 0..<variableCount {
      bound.bind(.value(shape.parts[variable].map { parts[$0] } ?? .null))
    }
    try body(bound)
  }
}
