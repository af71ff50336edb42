import Core
import Subjects
import Users

/// Reports one loop's subscriptions to the server's `Presence`. It belongs to that loop.
///
/// It notes only those that name a subject with the setting `presence`, so the others cost nothing.
/// When a subject that has readers is given the setting, all subscriptions are looked at again.
final class PresenceTracker {
  private struct Tracked {
    let user: UserID?
    var subjects: [Name] = []
  }

  private enum Recount {
    case none, running
    /// Another has been asked for, which has to look at what this one has passed.
    case runningAndDue
  }

  private static let subscriptionsPerStep = 256

  private let context: LoopContext
  private var tracked: [SubscriptionID: Tracked] = [:]
  private var progress = Recount.none

  init(in context: LoopContext) { self.context = context }

  /// The subscription must be in the registry, so that a recount finds it if this comes too early.
  func track(_ subscription: Subscription) {
    let directory = context.subjects.directory
    guard directory.mayHavePresence else { return }
    let id = subscription.id
    for subject in subscription.namedSubjects
    where tracked[id]?.subjects.contains(subject) != true && directory.hasPresence(subject) {
      let user = context.broker.subscriptions.withLock { $0.user(of: id) }
      tracked[id, default: Tracked(user: user)].subjects.append(subject)
      context.broker.presence.subscriptionDidOpen(to: subject, by: user)
    }
  }

  func subscriptionDidClose(_ id: SubscriptionID) {
    guard !tracked.isEmpty, let closed = tracked.removeValue(forKey: id) else { return }
    for subject in closed.subjects {
      context.broker.presence.subscriptionDidClose(to: subject, by: closed.user, on: context.loop)
    }
  }

  /// Has every subscription, of every loop, tracked again.
  func recountAll() {
    guard progress == .none else {
      progress = .runningAndDue
      return
    }
    progress = .running
    recount(after: nil)
  }

  private func recount(after id: SubscriptionID?) {
    let (last, subscriptions) = context.broker.subscriptions.withLock { registry in
      let ids = registry.streams(after: id, limit: Self.subscriptionsPerStep).map(\.id)
      return (ids.last, ids.compactMap { registry[$0] })
    }
    guard let last else {
      let isDue = progress == .runningAndDue
      progress = .none
      if isDue { recountAll() }
      return
    }
    context.loop.ask(subscriptions) {
      $0.manager.presence.track($0)
    } then: { [self] _ in
      recount(after: last)
    }
  }
}
