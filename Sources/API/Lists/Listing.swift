import Core
import HTTP
import JSON

/// The filters and the page that a query asks of a list.
struct Listing<Key: Comparable & LosslessStringConvertible> {
  struct Page {
    let keys: [Key]
    /// The `after` of the next page, if there is one.
    let next: Key?
    /// How many keys there are on all pages together. It is `nil` unless details were asked for.
    let total: Int?

    /// The body of the reply. An item that is `nil` by the time it is due is left out.
    func reply<Item>(
      of items: [Item], memory: ReplyMemory, json: @escaping (Item) -> JSON?
    ) -> CollectionReply {
      let elements = items.map { item in CollectionReply.Fragment.element { json(item) } }
      // No key needs an escape.
      let next = next.map { "\"\($0)\"" } ?? "null"
      let total = total.map { ",\"total\":\($0)" } ?? ""
      return CollectionReply(
        [.text("{\"items\":[")] + elements + [.text("],\"next\":\(next)\(total)}\n")],
        memory: memory)
    }
  }

  let pattern: NamePattern?
  /// The text that a name must contain, in lower case.
  private(set) var search: String?
  let isDetailed: Bool
  let after: Key?
  let limit: Int

  init(_ query: Query) throws(Problem) {
    pattern = try query.value("match", as: NamePattern.syntax, NamePattern.init)
    search = query["search"].flatMap { $0.isEmpty ? nil : $0.lowercased() }
    isDetailed = try query.flag("detail")
    after = try query.value("after", as: "the \"next\" of the page before", Key.init)
    limit = try query.pageLimit()
  }

  var isFiltered: Bool { pattern != nil || search != nil }

  /// The same list, for a source that has done the search itself.
  var withoutSearch: Self {
    var listing = self
    listing.search = nil
    return listing
  }

  /// What has no name matches only if there is no filter.
  func matches(_ name: Name?) -> Bool {
    guard let name else { return !isFiltered }
    return pattern?.matches(name) != false && search.map(name.contains(lowercase:)) != false
  }

  /// Calls `completion` later, unless the client has gone by then.
  func findPage(
    in source: ListSource<Key>, for request: Request, on loop: Loop,
    then completion: @escaping (Page) -> Void
  ) {
    ListScan(for: self, in: source, on: loop).start(for: request, then: completion)
  }
}
