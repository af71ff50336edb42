import Core
import HTTP
import JSON

/// The page of a list that a query asks for.
struct Listing<Key: Comparable & LosslessStringConvertible> {
  let pattern: NamePattern?
  private let after: Key?
  private let limit: Int

  init(_ query: Query) throws(Problem) {
    pattern = try query.value("match", as: NamePattern.syntax, NamePattern.init)
    after = try query.value("after", as: "the \"next\" of the page before", Key.init)
    limit = try query.pageLimit()
  }

  func matches(_ name: Name) -> Bool { pattern?.matches(name) ?? true }

  /// The least keys after `after`, in order. It makes one pass and sorts only a few at a time.
  func page(of keys: some Sequence<Key>) -> (keys: [Key], next: Key?) {
    var least: [Key] = []
    var bound: Key?
    for key in keys where after.map({ key > $0 }) ?? true && bound.map({ key < $0 }) ?? true {
      least.append(key)
      if least.count > 2 * limit + 1 {
        least = Array(least.sorted().prefix(limit + 1))
        bound = least.last
      }
    }
    let page = Array(least.sorted().prefix(limit))
    return (page, least.count > limit ? page.last : nil)
  }
}

extension Query {
  func pageLimit() throws(Problem) -> Int { try count("limit", in: 1...1000) ?? 100 }
}
