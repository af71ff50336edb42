/// Names that a user has reason to try, and that deserve a better answer than "unknown".
enum ReservedNames {
  /// Part of the pipeline language, but not of this version. The catalogue is asked first.
  static func names(of role: Catalogue.Role) -> [String] {
    switch role {
    case .source: ["if", "concat", "zip", "http", "sse"]
    case .operator:
      [
        "replaceEmpty", "switchToLatest", "groupBy", "ignoreOutput", "dropFirst", "dropWhile",
        "tryDropWhile", "prefixWhile", "tryPrefixWhile", "dropUntilOutputFrom",
        "prefixUntilOutputFrom", "output", "reduce", "tryReduce", "count", "min", "tryMin", "max",
        "tryMax", "first", "tryFirst", "last", "tryLast", "contains", "containsWhere",
        "tryContainsWhere", "allSatisfy", "tryAllSatisfy", "window", "buffer", "prepend", "append",
        "zip", "withLatestFrom", "delay", "timeout", "measureInterval", "catch", "tryCatch",
        "replaceError", "mapError", "retry", "assertNoFailure", "assign", "handleEvents", "print",
        "breakpoint", "breakpointOnError",
      ]
    }
  }

  /// Why a part of Combine needs no operator here. Labels, as in `receive(on:)`, are ignored.
  static func reasonNotNeeded(_ name: String) -> String? {
    switch name.prefix(while: { $0 != "(" }) {
    case "setFailureType", "eraseToAnyPublisher": "pipelines are untyped"
    case "receive", "receiveOn", "subscribe", "subscribeOn": "Weir schedules pipelines itself"
    case "Deferred", "deferred": "every publisher is deferred until it is subscribed to"
    case "sink": "the subscriber's connection is the sink"
    case "share", "multicast", "makeConnectable":
      "sharing is the definition's member \"share\""
    default: nil
    }
  }
}
