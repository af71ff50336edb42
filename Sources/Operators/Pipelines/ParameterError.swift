/// Why a subscriber's parameters are refused.
package struct ParameterError: Error, Hashable {
  /// Says what to do about it.
  package let message: String
}
