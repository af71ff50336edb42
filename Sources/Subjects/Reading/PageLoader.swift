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

  private let subject: Subject
  private let port: SubjectPort
  private var wake: (() -> Void)?

  init(of subject: Subject, port: SubjectPort, wake: @escaping () -> Void) {
    (self.subject, self.port, self.wake) = (subject, port, wake)
  }

  /// Wakes the cursor when it should look again, whether or not there is a page by then.
  func load(_ offsets: Range<Int>, bytes: Int) {
    guard !isLoading else { return }
    (isLoading, page) = (true, nil)
    port.load(offsets, of: subject, bytes: bytes) { [self] result in
      guard case .success(let excerpt) = result else {
        return Timer(on: port.loop, action: finish).set(after: Self.retryDelay)
      }
      page = Page(excerpt, of: subject, in: port.hub.withTable { $0.history })
      first = excerpt.records.first.map { ($0.offset, $0.sequence) }
      if page == nil { missingBefore = excerpt.start.offset }
      finish()
    }
  }

  /// Lets go of a page whose one record is larger than this.
  func dropPage(over bytes: Int) {
    if page?.records.range(ofValueAt: 0).count ?? 0 > bytes { page = nil }
  }

  func dropPage(endingAt offset: Int) { if page?.offsets.upperBound == offset { page = nil } }

  func cancel() { wake = nil }

  private func finish() {
    isLoading = false
    wake?()
  }
}
