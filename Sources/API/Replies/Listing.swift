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

    func json(_ items: [JSON]) -> JSON {
      JSON(items: items, next: next).adding(total.map { ["total": JSON($0)] } ?? [:])
    }
  }

  let pattern: NamePattern?
  /// The text that a name must contain, in lower case.
  let search: String?
  let isDetailed: Bool
  private let after: Key?
  private let limit: Int

  init(_ query: Query) throws(Problem) {
    pattern = try query.value("match", as: NamePattern.syntax, NamePattern.init)
    search = query["search"].flatMap { $0.isEmpty ? nil : $0.lowercased() }
    isDetailed = try query.flag("detail")
    after = try query.value("after", as: "the \"next\" of the page before", Key.init)
    limit = try query.pageLimit()
  }

  var isFiltered: Bool { pattern != nil || search != nil }

  func matches(_ name: Name) -> Bool {
    pattern?.matches(name) != false && search.map(name.contains(lowercase:)) != false
  }

  /// The smallest keys after `after`, in order. There may be a million keys, so this makes one pass
  /// and never sorts more than about two pages of them.
  func page(of keys: some Sequence<Key>) -> Page {
    var smallest: [Key] = []
    var bound: Key?
    var total = 0
    for key in keys {
      total += 1
      guard after.map({ key > $0 }) ?? true, bound.map({ key < $0 }) ?? true else { continue }
      smallest.append(key)
      if smallest.count > 2 * limit + 1 {
        smallest = Array(smallest.sorted().prefix(limit + 1))
        bound = smallest.last
      }
    }
    let page = Array(smallest.sorted().prefix(limit))
    return Page(
      keys: page, next: smallest.count > limit ? page.last : nil, total: isDetailed ? total : nil)
  }
}
