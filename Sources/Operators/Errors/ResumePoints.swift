import Streams

/// The places of the sources upstream of a durable run's `retry`, from a failure to the next attempt.
///
/// Each place is an open reader, so that its log holds what the next attempt is to read.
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

  /// The caller cancels it. After an edit the site is another, and the address has to do.
  func take(for address: LogAddress, at stageID: Int) -> (any SubjectReader)? {
    let index =
      points.firstIndex { $0.address == address && $0.stageID == stageID }
      ?? points.firstIndex { $0.address == address }
    return index.map { points.remove(at: $0).reader }
  }

  /// Called once an attempt has subscribed. What it has left may be of sources that an edit removed.
  func dropRestored() {
    for point in points where point.isRestored { point.reader.cancel() }
    points.removeAll(where: \.isRestored)
  }

  /// An edit may have made another `retry` the owner, so they are restored into whichever are in scope.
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
