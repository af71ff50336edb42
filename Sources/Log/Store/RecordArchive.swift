/// Where readers find the records that have been evicted from memory.
///
/// It may call back on any thread, before or after the call returns. It never blocks a caller.
package protocol RecordArchive: Sendable {
  typealias Reply<Value> = @Sendable (Result<Value, StoreError>) -> Void

  /// What its files take just now.
  var diskUsage: Int { get }

  /// Reads records from the first of these offsets on: at least one, and no more than fit `bytes`
  /// when each takes `overhead` besides its value. If the range begins with deleted records, the
  /// reply has no records, and starts just past those.
  func read(
    incarnation: UInt64, offsets: Range<Int>, bytes: Int, overhead: Int,
    then: @escaping Reply<Excerpt>)

  /// Finds the first record in the search's offsets that reaches its threshold. Records that are
  /// gone are passed over. The reply is `nil` if all are gone.
  func find(_ search: Search, then: @escaping Reply<LookupResult?>)
}

extension RecordArchive {
  package var diskUsage: Int { 0 }
}

/// An archive that has no records, for logs whose only copy is the one in memory.
package protocol EmptyArchive: RecordArchive {}

extension EmptyArchive {
  package func read(
    incarnation: UInt64, offsets: Range<Int>, bytes: Int, overhead: Int,
    then: @escaping Reply<Excerpt>
  ) {
    then(.success(Excerpt(missingUpTo: offsets.upperBound)))
  }

  package func find(_ search: Search, then: @escaping Reply<LookupResult?>) { then(.success(nil)) }
}
