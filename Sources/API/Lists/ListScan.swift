import Core
import HTTP

/// Finds the keys of one page of a list.
///
/// Without a filter it reads only the page. With one, it goes through its source in slices and lets
/// the loop do other work in between, until the page is full, or to the end if it has to count.
final class ListScan<Key: Comparable & LosslessStringConvertible>: Job {
  private static var sliceSize: Int { 256 }

  var isScheduled = false
  private let listing: Listing<Key>
  private let source: ListSource<Key>
  private let loop: Loop
  /// `nil` once the page is found, or the client has gone.
  private var completion: ((Listing<Key>.Page) -> Void)?
  /// The last key that was looked at.
  private var cursor: Key?
  /// The keys of the page, and one more if there is another page.
  private var keys: [Key] = []
  private var matchCount = 0

  init(for listing: Listing<Key>, in source: ListSource<Key>, on loop: Loop) {
    self.listing = listing
    self.source = source
    self.loop = loop
    cursor = countsMatches ? nil : listing.after
  }

  /// Whether the total can be found only by looking at every key.
  private var countsMatches: Bool { listing.isDetailed && listing.isFiltered }

  func start(for request: Request, then completion: @escaping (Listing<Key>.Page) -> Void) {
    self.completion = completion
    request.exchange.onInterruption = { [self] in if $0 == .abandoned { self.completion = nil } }
    loop.schedule(self)
  }

  func run() {
    guard completion != nil else { return }
    let wanted = listing.isFiltered ? Self.sliceSize : listing.limit + 1
    let entries = source.entries(cursor, wanted)
    for entry in entries where listing.matches(entry.name) { add(entry.key) }
    cursor = entries.last?.key
    let isFull = keys.count > listing.limit
    guard entries.count < wanted || (isFull && !countsMatches) else { return loop.schedule(self) }
    let page = Array(keys.prefix(listing.limit))
    let total = countsMatches ? matchCount : source.count
    completion.take()?(
      Listing.Page(
        keys: page, next: isFull ? page.last : nil, total: listing.isDetailed ? total : nil))
  }

  private func add(_ key: Key) {
    matchCount += 1
    if keys.count <= listing.limit, listing.after.map({ key > $0 }) ?? true { keys.append(key) }
  }
}
