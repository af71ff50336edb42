import Core
import Log

/// Brings evicted records back from the store for a cursor, a page at a time.
final class PageLoader {
  /// A store that fails is asked again after this long. The stream stays open and loses nothing.
  static let retryDelay = Interval.milliseconds(500)

  private(set) var page: Page?
  /// The first record of the last page, which is remembered even if that page is let go of.
  private(set) var first: (offset: Int, sequence: UInt64)?
  /// The store has no records before this offset.
  private(set) var missingBefore = 0
  private(set) var isLoading = false

  private let view: SubjectView
  private var wake: (() -> Void)?

  init(of view: SubjectView, wake: @escaping () -> Void) {
    self.view = view
    self.wake = wake
  }

  /// Wakes the cursor when it should look again, whether or not there is a page by then.
  func load(_ offsets: Range<Int>, bytes: Int) {
    guard !isLoading else { return }
    isLoading = true
    page = nil
    view.owner.archive.load(
      offsets, of: view.name, incarnation: view.snapshot.incarnation, bytes: bytes
    ) { [self] result in
      guard case .success(let loaded) = result else {
        return Timer(on: view.owner.loop, action: finish).set(after: Self.retryDelay)
      }
      page = loaded.page
      first = page.map { ($0.start.offset, $0.sequence(at: 0)) }
      if page == nil { missingBefore = loaded.end }
      finish()
    }
  }

  /// Lets go of a page whose one record is larger than this.
  func dropPage(over bytes: Int) {
    if page?.records.range(ofValueAt: 0).count ?? 0 > bytes { page = nil }
  }

  func dropPage(endingAt offset: Int) { if page?.offsets.upperBound == offset { page = nil } }

  func holdsNothing(from offset: Int) -> Bool {
    !isLoading && page == nil && missingBefore <= offset
  }

  func cancel() { wake = nil }

  private func finish() {
    isLoading = false
    wake?()
  }
}
