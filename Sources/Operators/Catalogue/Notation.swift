import Core

/// What a member looks like in a definition, for whatever describes the catalogue.
indirect enum Notation: Hashable, Sendable {
  case boolean
  case wholeNumber(minimum: Int)
  case number(minimum: Double, maximum: Double? = nil)
  /// A count, or `"unlimited"`.
  case retries
  case duration(minimum: Interval)
  case choice([String])
  case string
  /// A string, or a secret.
  case url
  /// An object of strings and secrets.
  case headers
  case expression
  case value
  case error
  /// A `ValueType`.
  case type
  case publisher
  /// A list of operators.
  case stages
  case timelineStep
  case array(of: Notation)
}
