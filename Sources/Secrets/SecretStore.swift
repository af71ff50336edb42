import Core

/// The values of a server's secrets, by name. Any thread may use it.
///
/// The values can change at any time, so ask for one at each request and do not keep it.
package final class SecretStore: Sendable {
  /// For simulations. Every secret is set, and its value is `$` and its name.
  package static let placeholders = SecretStore(values: nil)

  /// `nil` in the store of placeholders. No other lock is taken while this one is held.
  private let values: Locked<[String: String]>?

  /// An empty value is not set.
  package init(_ values: [String: String] = [:]) {
    self.values = Locked(values.filter { !$0.value.isEmpty })
  }

  private init(values: Locked<[String: String]>?) { self.values = values }

  /// The secret after its prefix, or `nil` if it is not set.
  package func value(of reference: SecretReference) -> String? {
    guard let values else { return "\(reference.prefix)$\(reference.name)" }
    return values.withLock { $0[reference.name] }.map { reference.prefix + $0 }
  }

  /// Like `value(of:)`, but the value must also be fit for its role.
  @discardableResult
  package func value(for use: SecretUse) throws(SecretError) -> String {
    let name = use.reference.name
    guard let value = value(of: use.reference) else { throw SecretError(name: name, flaw: nil) }
    if values != nil, let flaw = use.flaw(in: value) { throw SecretError(name: name, flaw: flaw) }
    return value
  }

  /// Replaces all values. A secret keeps its old value if one of `uses` could not work with the new.
  ///
  /// - Returns: Why each such secret was not replaced.
  package func replaceValues(with new: [String: String], sparing uses: [SecretUse]) -> [SecretError]
  {
    let candidate = SecretStore(new)
    var errors: [String: SecretError] = [:]
    for use in uses {
      do { try candidate.value(for: use) } catch { errors[error.name] = error }
    }
    values?.withLock { values in
      let old = values
      values = new.filter { !$0.value.isEmpty }
      for name in errors.keys { values[name] = old[name] }
    }
    return errors.values.sorted { $0.name < $1.name }
  }
}
