import JSON

// What follows `as`.
extension Parser {
  /// The pattern, and its variables in the order in which it binds them.
  mutating func pattern() throws(SyntaxError) -> (Pattern, variables: [String]) {
    var shapes: [Pattern.Shape] = []
    var variables: [String] = []
    repeat {
      var shape = Pattern.Shape()
      try subpattern(for: 0, &shape, &variables)
      shapes.append(shape)
    } while try acceptAlternative()
    return (Pattern(shapes: shapes, variableCount: variables.count), variables)
  }

  /// `?//` is two tokens, so that `.a?//1` can mean `.a? // 1`.
  private mutating func acceptAlternative() throws(SyntaxError) -> Bool {
    guard try accept("?") else { return false }
    try expect("//")
    return true
  }

  private mutating func subpattern(
    for part: Int, _ shape: inout Pattern.Shape, _ variables: inout [String]
  ) throws(SyntaxError) {
    let outer = try enter()
    defer { leave(outer) }
    if try accept("[") {
      var position = 0
      repeat {
        shape.lookups.append((part, .literal(JSON(position))))
        try subpattern(for: shape.lookups.count, &shape, &variables)
        position += 1
      } while try accept(",")
      try expect("]")
    } else if try accept("{") {
      repeat { try memberPattern(of: part, &shape, &variables) } while try accept(",")
      try expect("}")
    } else {
      let name = try variableName()
      if !variables.contains(name) { variables.append(name) }
      guard variables.count <= Names.capacity else { throw tooManyNames }
      shape.parts[variables.prefix { $0 != name }.count] = part
    }
  }

  private mutating func memberPattern(
    of part: Int, _ shape: inout Pattern.Shape, _ variables: inout [String]
  ) throws(SyntaxError) {
    guard case .variable(let name) = token else {
      shape.lookups.append((part, try key()))
      try expect(":")
      return try subpattern(for: shape.lookups.count, &shape, &variables)
    }
    shape.lookups.append((part, .literal(.string(name))))
    let member = shape.lookups.count
    try subpattern(for: member, &shape, &variables)
    if try accept(":") { try subpattern(for: member, &shape, &variables) }
  }
}
