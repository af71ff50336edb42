/// Makes the body of a reply a part at a time, so that no more of it exists than its client is about
/// to take.
protocol ReplySource: AnyObject {
  /// Does a bounded share of the work, and calls `completion` once, at once or later.
  func next(then completion: @escaping (ReplyStep) -> Void)
}

/// What a `ReplySource` has made.
enum ReplyStep {
  case part(ReplyPart)
  case last(ReplyPart)
  /// The next part is large, and there is no memory for it. The source makes it again when asked.
  case needsMemory
  case failed(any Error)
}

/// A part of a reply's body: some text, and then perhaps one large value.
struct ReplyPart {
  /// A source stops adding to a part at about this size.
  static let targetSize = 32 << 10

  var text: [UInt8] = []
  var large: ReplyBuffer?
}
