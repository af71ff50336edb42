import Core
import HTTP
import JSON

/// The page of a list that a query asks for.
struct Listing<Key: Comparable & LosslessStringConvertible> {
  struct Page {
    let keys: [Key]
    let next: Key?
    /// On all pages, if details were asked for.
    let total: Int?

    func json(_ items: [JSON]) -> JSON {
      JSON(items: items, next: next).adding(total.map { ["total": JSON($0)] } ?? [:])
    }
  }

  let pattern: NamePattern?
  /// In lower case.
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

  /// The least keys after `after`, in order. It makes one pass and sorts only a few at a time.
  func page(of keys: some Sequence<Key>) -> Page {
    var least: [Key] = []
    var bound: Key?
    var total = 0
    for key in keys {
      total += 1
      guard after.map({ key > $0 }) ?? true, bound.map({ key < $0 }) ?? true else { continue }
      least.append(key)
      if least.count > 2 * limit + 1 {
        least = Array(least.sorted().prefix(limit + 1))
        bound = least.last
      }
    }
    let page = Array(least.sorted().prefix(limit))
    return Page(
      keys: page, next: least.count > limit ? page.last : nil, total: isDetailed ? total : nil)
  }
}

extension Query {
  func pageLimit() throws(Problem) -> Int { try count("limit", in: 1...1000) ?? 100 }
}
