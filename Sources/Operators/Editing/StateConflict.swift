package import Core
import JSON
import Signals

/// An operator whose state an edit would lose, or give another meaning.
package struct StateConflict: Error, Sendable {
  /// The operator's name.
  package let name: String
  /// Its JSON pointer in the stored definition.
  package let pointer: String
  /// The pipeline that it is in, or `nil` if that is the run's own.
  package let pipeline: Name?
}

extension StateConflict {
  /// Says what would be lost, and what to do instead.
  package func explanation(inRunOf run: Name) -> String {
    let place = pipeline.map { "\(pointer) of the pipeline \($0)" } ?? pointer
    return "The run of the pipeline \(run) has state in the \(name) at \(place), which this change "
      + "would lose or give another meaning. To let go of that state, set \"onChange\" in the \"share\" "
      + "of \(run): \"rebuild\" starts again from the retained values, and \"discard\" goes on from here."
  }

  var error: StreamError {
    let message = "The definition has no place for what the run's \(name) holds."
    return StreamError(normalizing: [
      "code": "has_state", "message": .string(message), "pointer": .string(pointer),
    ])
  }
}
