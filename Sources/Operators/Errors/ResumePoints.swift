import Streams

/// Keeps the read positions of the sources upstream of a `retry` in a durable run, from a failure
/// until the next attempt subscribes.
///
/// Each position is an open reader, so that retention cannot remove what that attempt is to read.
final class ResumePoints {
  private struct Point {
    let address: LogAddress
    let stageID: Int
    let reader: any SubjectReader
    var isRestored = false
  }

  private let environment: any Environment
  private let isTopLevel: Bool
  private var points: [Point] = []

  init(in scope: Scope, context: Context) {
    environment = context.environment
    isTopLevel = scope.isTopLevel
  }

  deinit { for point in points { point.reader.cancel() } }

  func keep(_ reader: any SubjectReader, of address: LogAddress, at stageID: Int) {
    points.append(Point(address: address, stageID: stageID, reader: reader))
  }

  /// Removes and returns a source's reader, which the caller must cancel. An edit can change a
  /// stage's id, so the address alone is tried if nothing matches both.
  func take(for address: LogAddress, at stageID: Int) -> (any SubjectReader)? {
    let index =
      points.firstIndex { $0.address == address && $0.stageID == stageID }
      ?? points.firstIndex { $0.address == address }
    return index.map { points.remove(at: $0).reader }
  }

  /// Closes the restored readers that the new attempt has not taken, since an edit may have removed
  /// their sources.
  func dropRestored() {
    for point in points where point.isRestored { point.reader.cancel() }
    points.removeAll(where: \.isRestored)
  }

  /// Saves `own`, or restores into `points`. The two differ if an edit has added an outer `retry`,
  /// which then owns the positions.
  static func transfer(
    _ own: ResumePoints?, restoringInto points: ResumePoints?, _ archive: Archive
  ) {
    for index in 0..<archive.exchange(count: own?.points.count ?? 0) {
      let point = archive.isRestoring ? nil : own?.points[index]
      var savedAddress = point?.address.description ?? ""
      var stageID = point?.stageID ?? 0
      var bookmark = point?.reader.bookmark ?? ""
      archive.transfer(&savedAddress)
      archive.transfer(&stageID)
      archive.transfer(&bookmark)
      guard archive.isRestoring, let points, let address = LogAddress(savedAddress) else {
        continue
      }
      var query = LogQuery(address)
      query.resume = LogQuery.Resume(bookmark: bookmark)
      if points.isTopLevel { query.site = "" }
      if let reader = try? points.environment.read(query, wake: {}) {
        points.points.append(
          Point(address: address, stageID: stageID, reader: reader, isRestored: true))
      }
    }
  }
}
