package import JSON

/// The parameters and the claims of one subscription.
///
/// Two are equal only if no client could tell them apart, so `2.5` differs from `2.50`.
package struct Arguments: Hashable, Sendable {
  /// The parameters in the order of their names, then the claims.
  let variables: [JSON]
  /// The parameters that are bound to claims, with those of the pipelines that this one uses.
  let bound: JSON.Object
  let text: [UInt8]

  init(parameters: [JSON], bound: JSON.Object = [:], claims: JSON.Object = [:]) {
    self.bound = bound
    variables = parameters + [.object(claims)]
    text = JSON.array(bound.isEmpty ? variables : variables + [.object(bound)]).encoded
  }

  var claims: JSON.Object { variables.last?.object ?? [:] }

  /// The same parameters, with the claims of a subscriber's token.
  package func with(claims: JSON.Object) -> Self {
    Self(parameters: variables.dropLast(), bound: bound, claims: claims)
  }

  package static func == (lhs: Self, rhs: Self) -> Bool { lhs.text == rhs.text }
  package func hash(into hasher: inout Hasher) { hasher.combine(text) }
}
