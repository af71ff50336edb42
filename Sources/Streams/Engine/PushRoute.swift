/// How `Run.push` reaches a stage.
package enum PushRoute {
  /// The stage has to be polled, either always or because it holds something that goes out first.
  case blocked
  /// It can handle a value of this input at once, with `Operator.push`.
  case through(Input)
  case source(any PushSource)
}

/// A source that can emit many values in one call.
package protocol PushSource: AnyObject {
  /// Gives `body` the values that the next polls would, until it returns `false`. It may stop at any
  /// point, and leaves all that is not a value to a poll.
  func pushValues(to body: (inout Item) -> Bool)
}
