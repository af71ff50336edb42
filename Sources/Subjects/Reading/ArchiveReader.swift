import Core
import Log

/// Asks the archive about evicted records, and brings its answers back to one loop.
struct ArchiveReader {
  /// A page of evicted records, or the news that the first of those asked for are gone.
  struct Loaded {
    let page: Page?
    /// The offset to go on from.
    let end: Int
  }

  let hub: SubjectHub
  let loop: Loop

  /// Reads as many records as fit `bytes` when framed.
  func load(
    _ offsets: Range<Int>, of name: Name, incarnation: UInt64, bytes: Int,
    then completion: @escaping (Result<Loaded, StoreError>) -> Void
  ) {
    func loaded(from excerpt: Excerpt) -> Loaded {
      let history = hub.withTable { table in
        if let subject = table.catalog[name], subject.incarnation == incarnation {
          table.retention.readmit(excerpt, to: subject)
        }
        return table.sequencer.history
      }
      return Loaded(
        page: Page(excerpt, of: name, incarnation: incarnation, in: history),
        end: excerpt.start.offset + excerpt.records.count)
    }
    let receive = LoopBound(
      { (result: Result<Excerpt, StoreError>) in completion(result.map(loaded)) }, on: loop)
    hub.archive.read(
      incarnation: incarnation, offsets: offsets, bytes: bytes, overhead: Page.framing
    ) { result in receive.send { $0(result) } }
  }

  func find(
    _ search: Search, then completion: @escaping (Result<LookupResult?, StoreError>) -> Void
  ) {
    let receive = LoopBound(completion, on: loop)
    hub.archive.find(search) { result in receive.send { $0(result) } }
  }
}

extension LoopViews {
  var archive: ArchiveReader { ArchiveReader(hub: hub, loop: loop) }
}
