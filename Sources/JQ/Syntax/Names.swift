/// The names that a program has declared and that are in scope, innermost last.
struct Names {
  enum Name: Equatable {
    case variable(String)
    case label(String)
    case parameter(String)
    /// The only kind that takes no place in a `Context.Scope`.
    case function(String, arity: Int, number: Int)
  }

  /// Keeps the search for a name short.
  static let capacity = 1024

  private var declared: [Name] = []

  var count: Int { declared.count }

  mutating func declare(_ name: Name) { declared.append(name) }

  /// Ends the scope of all but the first `count`.
  mutating func keep(_ count: Int) { declared.removeLast(declared.count - count) }

  /// The innermost name that matches, and how many bindings lie inside it at run time.
  func find(where matches: (Name) -> Bool) -> (name: Name, distance: Int)? {
    var distance = 0
    for name in declared.reversed() {
      if matches(name) { return (name, distance) }
      if case .function = name { continue }
      distance += 1
    }
    return nil
  }

  func distance(to name: Name) -> Int? { find { $0 == name }?.distance }

  var variables: [String] {
    declared.compactMap { if case .variable(let name) = $0 { name } else { nil } }
  }

  var callables: [Signature] { declared.compactMap(\.signature) }
}

extension Names.Name {
  var signature: Signature? {
    switch self {
    case .parameter(let name): Signature(name: name, arity: 0)
    case .function(let name, let arity, _): Signature(name: name, arity: arity)
    case .variable, .label: nil
    }
  }
}

/// Functions that differ in their number of arguments are different functions.
struct Signature: Hashable, CustomStringConvertible {
  let name: String
  let arity: Int

  var description: String { "\(name)/\(arity)" }
}
