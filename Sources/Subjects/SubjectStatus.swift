package import Core
package import Log

/// A subject as `GET` describes it.
package struct SubjectStatus: Sendable {
  package let name: Name
  package let settings: SubjectSettings
  package let published: Int
  package let retained: Int
  package let subscribers: Int
  /// The values that readers have been told they missed, since the process started.
  package let missed: Int
  /// The publishes that wait for room.
  package let blocked: Int
  /// The id of the last value, if there was one.
  package let last: Position?
  package let ending: Ending?
}
