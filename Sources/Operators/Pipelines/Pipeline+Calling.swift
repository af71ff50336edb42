import JSON
import Signals
import Streams

/// The member `params` of a call that names a pipeline or an operator of your own.
extension Pipeline {
  /// Checks the parameters now, unless they are computed.
  func check(_ values: Computed<Payload>, of call: Operands) throws(DefinitionError) {
    guard let written = values.constant else { return }
    do {
      // Such a pipeline has no bound parameters, and takes only its defaults.
      if sharing.map({ $0.connect != .auto }) == true {
        _ = try arguments(values: checked(object: written.value))
      } else {
        _ = try checked(object: written.value)
      }
    } catch {
      throw (call.node["params"] ?? call.node).error(error.message)
    }
  }

  /// Its bound parameters have the values that they have in the caller's run.
  func arguments(computed values: JSON, in scope: Scope) throws(StreamError) -> Arguments {
    do throws(ParameterError) {
      return try checked(
        parameters.arguments(values: checked(object: values)) { name, _ in scope.bound[name] })
    } catch {
      throw StreamError(code: "expression", message: error.message)
    }
  }

  private func checked(object: JSON) throws(ParameterError) -> JSON.Object {
    guard let values = object.object else {
      throw ParameterError(message: "\"params\" must be an object.")
    }
    try parameters.check(values, maySetBound: false)
    return values
  }
}
