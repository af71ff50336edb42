package import Log

/// The news that waits for one loop. Only `Notifier` can reach it, and so only under the hub's lock.
package final class Inbox: @unchecked Sendable {
  /// What the loop's readers have yet to see.
  struct ReaderNews {
    /// Those whose subject has changed since the loop last looked.
    var stale: [Attachment] = []
    var matches: [Watch.Match] = []
  }

  /// The answers to what the loop has submitted.
  struct Replies {
    var settled: [Submission] = []
    var barriers: [(barrier: Barrier, error: StoreError?)] = []
  }

  let wake: @Sendable () -> Void
  fileprivate var readerNews = ReaderNews()
  fileprivate var replies = Replies()
  /// Whether the loop has been asked to come and look.
  fileprivate var isSignalled = false

  /// `wake` is called on any thread, outside the lock, to ask the loop to come and look.
  package init(wake: @escaping @Sendable () -> Void) { self.wake = wake }
}

/// Leaves news in the loops' inboxes, and collects the loops to wake once the lock is released.
///
/// A loop is woken once, however much news it gets before it comes.
package final class Notifier {
  /// The inbox of the loop that does the work which no client's request brings about.
  package private(set) var maintenanceInbox: Inbox?
  private var signalled: [Inbox] = []

  package init() {}

  /// The first loop becomes the maintenance loop.
  func add(_ inbox: Inbox) { maintenanceInbox = maintenanceInbox ?? inbox }

  package func signal(_ inbox: Inbox) {
    guard !inbox.isSignalled else { return }
    inbox.isSignalled = true
    signalled.append(inbox)
  }

  package func signalMaintenanceLoop() { maintenanceInbox.map(signal) }

  /// Has the next `signal` wake a loop again, unless it is going to come by itself.
  package func rearm(_ inbox: Inbox, isComing: Bool = false) { inbox.isSignalled = isComing }

  package func notifyReaders(of subject: Subject) {
    for index in subject.readers.attachments.indices {
      let attachment = subject.readers.attachments[index]
      guard !attachment.isStale else { continue }
      attachment.isStale = true
      attachment.inbox.readerNews.stale.append(attachment)
      signal(attachment.inbox)
    }
  }

  func post(_ match: Watch.Match) {
    match.watch.inbox.readerNews.matches.append(match)
    signal(match.watch.inbox)
  }

  /// Hands a submission back to its loop.
  package func settle(_ submission: Submission, _ outcome: Submission.Outcome) {
    submission.outcome = outcome
    guard submission.reservation?.isAwaited != false else { return }
    submission.inbox.replies.settled.append(submission)
    signal(submission.inbox)
  }

  package func complete(_ barrier: Barrier, with error: StoreError?) {
    barrier.inbox.replies.barriers.append((barrier, error))
    signal(barrier.inbox)
  }

  func takeReaderNews(from inbox: Inbox) -> Inbox.ReaderNews {
    var news = Inbox.ReaderNews()
    swap(&news, &inbox.readerNews)
    for attachment in news.stale { attachment.isStale = false }
    return news
  }

  func takeReplies(from inbox: Inbox) -> Inbox.Replies {
    var replies = Inbox.Replies()
    swap(&replies, &inbox.replies)
    inbox.replies.settled.reserveCapacity(replies.settled.count)
    return replies
  }

  /// `inboxes` must be empty.
  func takeSignalled(into inboxes: inout [Inbox]) { swap(&inboxes, &signalled) }
}
