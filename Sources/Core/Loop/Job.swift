/// Work that a loop does later, once, however often it was scheduled meanwhile.
package protocol Job: AnyObject {
  /// Belongs to the loop. Start it at `false`.
  var isScheduled: Bool { get set }
  /// Does a bounded share of the work. A job with more to do schedules itself again.
  func run()
}
