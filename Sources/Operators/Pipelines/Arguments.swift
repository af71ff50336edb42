package import JSON

/// The parameters and the claims of one subscription.
///
/// Two are equal only if no client could tell them apart, so `2.5` differs from `2.50`.
package struct Arguments: Hashable, Sendable {
  /// The parameters in the order of their names, then the claims.
  let variables: [JSON]
  let text: [UInt8]

  init(parameters: [JSON], claims: JSON.Object = [:]) {
    variables = parameters + [.object(claims)]
    text = JSON.array(variables).encoded
  }

  var claims: JSON.Object { variables.last?.object ?? [:] }

  /// The same parameters, with the claims of a subscriber's token.
  package func with(claims: JSON.Object) -> Self {
    Self(parameters: variables.dropLast(), claims: claims)
  }

  package static func == (lhs: Self, rhs: Self) -> Bool { lhs.text == rhs.text }
  package func hash(into hasher: inout Hasher) { hasher.combine(text) }
}
