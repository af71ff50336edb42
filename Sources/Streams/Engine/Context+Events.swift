extension Context {
  /// Wakes the stage for news from outside that is neither a publish nor a timer, and gives its age.
  package func wakeForExternalEvent() -> EventOrder {
    run.beginEvent()
    defer { wake() }
    return order
  }

  /// Stops the whole run, as a yield does, until the result is called. It is for the store, which
  /// should seem to take no time: a stage that was merely pending would be overtaken by the others.
  package func suspend(publishing: Bool) -> () -> Void {
    run.suspensions += 1
    return { [run] in
      run.suspensions -= 1
      if publishing { run.ownPublishes += 1 }
      if run.suspensions == 0 { run.onResume?() }
    }
  }

  package func yieldIfSuspended() throws(Halt) {
    if run.suspensions > 0 { throw .yield }
  }
}
