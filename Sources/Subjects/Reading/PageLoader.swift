import Core
import Log

/// Brings one page back from the store for a cursor, which waits meanwhile.
final class PageLoader {
  /// A store that fails is asked again after this long. The stream stays open and loses nothing.
  private static let retryDelay = Interval.milliseconds(500)

  private(set) var page: Page?
  private var retry: Timer?
  private var done: (() -> Void)?

  /// Calls `done` when the cursor should look again, whether or not there is a page by then.
  init(of subject: Subject, offsets: Range<Int>, port: SubjectPort, done: @escaping () -> Void) {
    self.done = done
    let slice = port.hub.withTable { $0.slice(of: subject, offsets: offsets, bytes: Page.size) }
    guard case .evicted(let evicted) = slice else {
      finish(after: .zero, on: port.loop)
      return
    }
    port.load(evicted) { [self] result in
      guard case .success(let loaded) = result else {
        return finish(after: Self.retryDelay, on: port.loop)
      }
      page = loaded
      self.done.take()?()
    }
  }

  var isLoading: Bool { done != nil }

  func cancel() {
    done = nil
    retry.take()?.cancel()
  }

  private func finish(after delay: Interval, on loop: Loop) {
    guard isLoading else { return }
    retry = Timer(on: loop) { [self] in
      retry = nil
      done.take()?()
    }
    retry?.set(after: delay)
  }
}
