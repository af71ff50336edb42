import Core
import JSON
import Signals
import Streams

/// The type of a member of an operator's argument: how it is written, checked and read.
struct Kind<Value: Sendable>: Sendable {
  typealias Reader = @Sendable (DefinitionNode, Compiler) throws(DefinitionError) -> Value

  let notation: Notation
  let read: Reader

  init(_ notation: Notation, read: @escaping Reader) {
    self.notation = notation
    self.read = read
  }

  static func array<Element>(of element: Kind<Element>) -> Self where Value == [Element] {
    Self(.array(of: element.notation)) { node, compiler throws(DefinitionError) in
      var values: [Element] = []
      for child in try node.elements() { values.append(try element.read(child, compiler)) }
      return values
    }
  }
}

extension Kind<Bool> {
  static let boolean = Self(.boolean) { node, _ throws(DefinitionError) in try node.bool() }
}

extension Kind<String> {
  static let text = Self(.string) { node, _ throws(DefinitionError) in try node.string() }
}

extension Kind<ValueType> {
  static let valueType = Self(.type) { node, _ throws(DefinitionError) in try node.valueType() }
}

extension Kind where Value: CaseIterable & RawRepresentable<String> {
  static var choice: Self {
    Self(.choice(Value.allCases.map(\.rawValue))) { node, _ throws(DefinitionError) in
      try node.choice()
    }
  }
}

extension Kind<Expression> {
  static let expression = Self(.expression, read: Expression.init)
}

extension Kind<Publisher> {
  static let publisher = Self(.publisher) { node, compiler throws(DefinitionError) in
    try compiler.publisher(node)
  }
}

extension Kind<Computed<Int>> {
  static func wholeNumber(atLeast minimum: Int) -> Self {
    computable(.wholeNumber(minimum: minimum)) { node throws(DefinitionError) in
      try node.wholeNumber(atLeast: minimum)
    }
  }
}

extension Kind<Computed<Interval>> {
  static let duration = duration(atLeast: .zero)
  /// A duration that repeats, and so must not be too short.
  static let period = duration(atLeast: .milliseconds(1))

  private static func duration(atLeast minimum: Interval) -> Self {
    computable(.duration(minimum: minimum)) { node throws(DefinitionError) in
      try node.duration(atLeast: minimum)
    }
  }
}

extension Kind<Computed<Payload>> {
  static let value = Self(.value) { node, compiler throws(DefinitionError) in
    try Template.payload(node, compiler: compiler)
  }
}

extension Kind<Computed<StreamError>> {
  static let error = Self(.error) { node, compiler throws(DefinitionError) in
    try Template.payload(node, compiler: compiler).map { StreamError(normalizing: $0.value) }
  }
}

extension Kind {
  /// A kind whose value may also be computed by `{"$jq": …}`. `check` applies to either.
  static func computable<Result>(
    _ notation: Notation, check: @escaping Computed<Result>.Check
  ) -> Self where Value == Computed<Result> {
    Self(notation) { node, compiler throws(DefinitionError) in
      try Computed(node, compiler: compiler, check: check)
    }
  }
}
