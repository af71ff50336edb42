import Core
import HTTP
import JSON

/// The page that a query asks of a list whose keys are users.
struct UserListing {
  let after: UserID?
  private let limit: Int

  init(_ query: Query) throws(Problem) {
    after = try query.value("after", as: "the \"next\" of the page before", UserID.init)
    limit = try query.pageLimit()
  }

  /// How many items `reply` needs. The last only shows that there is another page.
  var wantedCount: Int { limit + 1 }

  /// - Parameter counts: Further members of the reply.
  func reply(
    of items: [(user: UserID, members: JSON.Object)], counts: KeyValuePairs<String, Int> = [:],
    memory: ReplyMemory
  ) -> CollectionReply {
    let elements = items.prefix(limit).map { user, members in
      CollectionReply.Fragment.element { (["sub": JSON(textOf: user)] as JSON).adding(members) }
    }
    let next = JSON(textOf: items.count > limit ? items[limit - 1].user : nil)
    let rest = counts.map { ",\"\($0)\":\($1)" }.joined()
    return CollectionReply(
      [.text("{\"items\":[")] + elements + [.text("],\"next\":\(next)\(rest)}\n")], memory: memory)
  }
}
