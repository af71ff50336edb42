import JSON
import Signals
import Streams

/// The member `params` of a call that names a pipeline or an operator of your own.
extension Pipeline {
  /// Checks the parameters now, unless they are computed.
  func check(_ parameters: Computed<Payload>, of call: Operands) throws(DefinitionError) {
    guard let written = parameters.constant else { return }
    do {
      _ = try arguments(object: written.value)
    } catch {
      throw (call.node["params"] ?? call.node).error(error.message)
    }
  }

  func arguments(computed values: JSON) throws(StreamError) -> Arguments {
    do {
      return try arguments(object: values)
    } catch {
      throw StreamError(code: "expression", message: error.message)
    }
  }

  private func arguments(object: JSON) throws(ParameterError) -> Arguments {
    guard let values = object.object else {
      throw ParameterError(message: "\"params\" must be an object.")
    }
    return try arguments(values: values)
  }
}
