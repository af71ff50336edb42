extension Context {
  /// Wakes the stage for news from outside that is neither a publish nor a timer, and gives its age.
  package func wakeForNews() -> Age {
    run.beginEvent()
    defer { wake() }
    return age
  }
}
