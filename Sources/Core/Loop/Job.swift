/// Work that a `Loop` runs later. A job that is scheduled several times before its turn runs once.
package protocol Job: AnyObject {
  /// Only the loop may change it. Initialise it to `false`.
  var isScheduled: Bool { get set }
  /// Does a bounded share of the work. A job with more to do schedules itself again.
  func run()
}
